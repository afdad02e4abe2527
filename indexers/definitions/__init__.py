"""The definition index: each file's definitions, references and words, in SQLite. It is built only once it is wanted.

It does not know how a question is ranked, or what a reference refers to.
"""
