"""Pieces of regex that several tables use."""

import re

DOUBLE_QUOTED = r'"(?:[^"\\\n]|\\.|(?!))*+"'
SINGLE_QUOTED = r"'(?:[^'\\\n]|\\.|(?!))*+'"
# An identifier in the languages that allow `$` in one.
NAME_WITH_DOLLARS = r"(?!\d)[\w$]+"


def bracketed(pair: str, depth: int) -> str:
    """A text within a `pair` of brackets such as "()", which holds such pairs up to `depth` deep."""
    opening, closing = map(re.escape, pair)
    other = f"[^{opening}{closing}]"
    inside = f"(?:{other}|{bracketed(pair, depth - 1)}|(?!))" if depth else other
    return f"{opening}{inside}*+{closing}"
