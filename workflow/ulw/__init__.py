"""A long task's context and evidence in files, and checks that run in a real terminal.

It gives no verdict.
"""
