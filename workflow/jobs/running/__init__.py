"""One child's process: how Pi is started, watched and ended.

It needs no daemon.
"""
