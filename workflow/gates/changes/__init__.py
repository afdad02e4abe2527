"""What has changed since a session or its task began, and whose doing it is.

It does not know specs or verdicts.
"""
