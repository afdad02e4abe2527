"""Vectors for the definition index's chunks, from an optional model. Only workers load the model.

It does not know how they count in a ranking.
"""
