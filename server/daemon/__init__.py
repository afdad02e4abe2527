"""The daemon: its life, its connections, their requests, and the wiring of the layers below.

It does not know which front end is at the other end.
"""
