"""Which files a request covers, and the account of those that it skipped.

It does not know the pattern.
"""
