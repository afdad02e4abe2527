"""The files that a change may have broken, found by text and layout.

It asks no server for diagnostics.
"""
