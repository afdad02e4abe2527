"""Errors of one kind under one name, which tells nothing of their text."""

import hashlib
import re

_MAX_ERROR_CHARACTERS = 2000
# Tried only where a word starts, or one long word would take quadratic time.
_PATH = re.compile(r"(?<!\S)(?:\S*[/\\]\S*|\S+\.[A-Za-z]\w{0,4}\b)")
_NUMBER = re.compile(r"\b[0-9A-Fa-f]{8,}\b|\d+")


def error_signature(error: str) -> str:
    plain = " ".join(_NUMBER.sub("N", _PATH.sub("PATH", error[:_MAX_ERROR_CHARACTERS])).split())
    return hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:8]
