"""What is kept ready about a workspace's files: their list, their content and their syntax.

It does not know the syntax of queries.
"""
