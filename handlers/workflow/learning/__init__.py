"""The handlers of the event log, and of what is learnt from it: quests, the evolver and dogfood.

They do not know how a lesson is derived.
"""
