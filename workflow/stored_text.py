"""The check on a text that a person or a model asks to have remembered."""

from ..base.errors import InvalidParams, Refusal
from ..hashline.document import check_new_text

_MAX_CHARACTERS = 2000


def storable(text: str, field: str, max_characters: int = _MAX_CHARACTERS) -> str:
    text = text.strip()
    if not text:
        raise InvalidParams(f"`{field}` is empty")
    if len(text) > max_characters:
        problem = f"`{field}` has {len(text):,} characters, and the limit is {max_characters:,}"
        raise Refusal("too_large", f"{problem}. Shorten it.")
    try:
        check_new_text(text, None)
    except Refusal as refusal:
        raise InvalidParams(f"`{field}` cannot be stored: {refusal.message}") from None
    return text
