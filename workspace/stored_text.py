"""The check on a text that a person or a model asks to have remembered."""

from ..base.errors import InvalidParams, Refusal
from ..hashline.document import check_new_text

LONGEST_TEXT = 2000


def storable(text: str, field: str, longest: int = LONGEST_TEXT) -> str:
    if not (text := text.strip()):
        raise InvalidParams(f"`{field}` is empty")
    if len(text) > longest:
        raise Refusal("too_large", f"`{field}` has {len(text):,} characters, and the limit is {longest:,}. Shorten it.")
    try:
        check_new_text(text, None)
    except Refusal as refusal:
        raise InvalidParams(f"`{field}` cannot be stored: {refusal.message}") from None
    return text
