"""Jupyter notebooks as the text of their cells.

It does not know tags or patches.
"""
