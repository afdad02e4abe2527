"""How agents' work is checked, remembered and shared out.

It does not know the wire.
"""
