"""The handlers of checks, gates, memory, lanes, jobs, quests and the evolver.

They check params, call `workflow/` and word the reply. They must not store anything themselves.
"""
