"""The handlers of the tools that read, search and change code.

They hold no rule of editing or search.
"""
