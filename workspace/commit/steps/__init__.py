"""The reversible steps of a commit, on disk and in editors' buffers.

It does not know their order, or the journal.
"""
