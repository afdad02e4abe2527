"""How each prompt fared, from the event log: one case for each, and the rates of their outcomes by week.

It keeps no word of a prompt, and changes nothing about how agents work.
"""
