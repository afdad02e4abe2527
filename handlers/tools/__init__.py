"""The declaration of each tool, from which its method, command, schema and reference derive.

It imports no engine, so that the command line starts fast.
"""
