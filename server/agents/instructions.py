"""What a model is told of Pillion before its first call."""

INSTRUCTIONS = """\
Use Pillion's tools to read, search and change files in this workspace, in place of your own and of the shell. \
They see text that is still unsaved in the person's editor, refuse a change that would overwrite somebody else's, and \
say what a change broke. In code that you do not know, begin with `explore`. \
Every numbered row that a tool shows, grep's too, can be edited at once under its header:

[src/app.py#7A31C9E2D84F106B]
SWAP 4.=5:
+the new text of lines 4 and 5
INS.POST 9:
+a line after line 9

A refusal changes nothing, and says what to send next."""
