"""The parts of replies that several tools share.

They change nothing.
"""
