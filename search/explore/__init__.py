"""Answering a question in words with definitions, and mapping a folder, from the definition index.

It does not know how a reply is laid out, or language servers.
"""
