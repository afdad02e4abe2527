"""`pillion hook`: what Pillion does when an agent prompts, uses its own tools, or stops.

It must never stop an agent for a failure of its own, and a hook's time is mostly imports.
"""
