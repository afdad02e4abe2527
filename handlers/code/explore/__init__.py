"""The handler of `explore`, with a module for each kind of query and one for fitting a reply to its budget.

It does not know how answers are ranked, or how names are traced.
"""
