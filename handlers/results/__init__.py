"""The types of results, as they go on the wire. A tool's is the one that its handler is declared to return.

They know no engine, and no tool's command imports them. Docstrings and `Annotated` texts become the reference page.
"""
