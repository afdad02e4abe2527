"""The evolver: a line for each ended session, and what follows from those lines.

No request waits for it, and it stores no free text.
"""
