"""Quests: packs of small tasks, judged from the event log.

No request waits for it.
"""
