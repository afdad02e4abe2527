"""The tools: typed params in, one call down, a typed result out.

It does not know sockets or the command line.
"""
