"""The changes of which Pillion has no earlier text: to packages, generated code, links and outside code.

It does not know what errors a server finds.
"""
