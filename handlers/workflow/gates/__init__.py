"""The handlers of checks, routing, modes, specs, verdicts and the view of sessions.

What a task owes is decided in `workflow/gates/`, not here.
"""
