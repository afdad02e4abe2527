"""What the model is shown of a chunk. It was trained on prose, and reads only the start of a text."""

import re
from collections.abc import Sequence

from ..definitions.chunks import Chunk
from ..definitions.tokens import stem_of
from ..definitions.words import parts_of_name
from ..symbols.symbol import Symbol

_WORD = re.compile(r"[^\W\d]\w+")
_MAX_WORDS, _MIN_WORDS = 90, 4
_MAX_CHARACTERS = 3000


def as_prose(text: str, max_words: int = _MAX_WORDS) -> str:
    """Names are split into their words, and signs are left out."""
    return " ".join(part for word in _WORD.findall(text)[:max_words] for part in parts_of_name(word))


def text_of(path: str, lines: Sequence[str], chunk: Chunk, symbols: Sequence[Symbol]) -> str:
    """Empty for a chunk with next to no words."""
    body = as_prose("\n".join(lines[chunk.first - 1 : chunk.last])[:_MAX_CHARACTERS])
    name = symbols[chunk.symbol].qualified if chunk.symbol >= 0 else ""
    return f"{as_prose(f'{stem_of(path)} {name}')}: {body}" if body.count(" ") >= _MIN_WORDS else ""
