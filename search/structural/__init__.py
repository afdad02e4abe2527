"""Search and replace by the shape of code, on ast-grep.

It knows no reply's text. ast-grep is imported only in parser workers, never in the server.
"""
