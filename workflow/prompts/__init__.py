"""What a prompt asks for, which shell commands are risky, and the modes that add to a prompt.

It does not know a session's task.
"""
