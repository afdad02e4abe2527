"""Finding files, text and symbols, and replacing text.

It does not know the wire, or how a reply is worded.
"""
