"""Each agent's own rules on reading and editing, as rules for Pillion's tools. Where in doubt, they are the stricter.

It must not know how a rule is enforced.
"""
