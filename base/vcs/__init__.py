"""Running git and jj, and finding the root of a repository.

It does not know what is trusted, or what a lane is.
"""
