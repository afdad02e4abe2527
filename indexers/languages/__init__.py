"""What is particular to each language: a table and a query in `tables/`, and the types that the tables fill in.

It does not know when or where a file is parsed, or how a server is run.
"""
