"""One module for each language, with its `GRAMMARS` and perhaps its `SERVERS`, beside its query in a `.scm` file.

They are found by being here, hold only data, and know nothing of each other.
Of the servers for a file, the first that starts is used.
"""
