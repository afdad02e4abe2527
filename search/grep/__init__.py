"""Running a query over a scope, a page at a time.

It does not know how hits are printed.
"""
