"""What can be proved of a workspace: its content, the receipts of checks, and the one engine that judges them.

It does not know who asks: a gate, a todo or a quest.
"""
