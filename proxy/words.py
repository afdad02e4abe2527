"""Finding a name in a text as a whole word."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ..base.patterns.unicode import composed, unicode_pattern
from ..hashline.document import Document
from ..indexers.content.text import LineRun

# For `unicode_pattern`, in which it takes in accents.
WORD_CHARACTER = r"[\w$]"


@lru_cache(maxsize=16)
def word_pattern(word: str) -> re.Pattern[str]:
    head, tail = (unicode_pattern(WORD_CHARACTER).match(character) for character in (word[0], word[-1]))
    before, after = f"(?<!{WORD_CHARACTER})" if head else "", f"(?!{WORD_CHARACTER})" if tail else ""
    return unicode_pattern(before + re.escape(word) + after)


def lines_naming(document: Document, word: str, blocks: Sequence[LineRun] | None = None) -> list[int]:
    """Only in `blocks`, if the index gave some. `find` is many times faster than a regex that looks behind."""
    text = document.utf8
    if not word.isascii():
        word, text, blocks = composed(word), composed(document.normalised).encode(errors="surrogateescape"), None
    needle, pattern = word.encode(errors="surrogatepass"), word_pattern(word)
    lines: list[int] = []
    for start, end, number in blocks or [(0, len(text), 1)]:
        while (found := text.find(needle, start, end)) >= 0:
            number += text.count(b"\n", start, found)
            first, start = text.rfind(b"\n", 0, found) + 1, text.find(b"\n", found) + 1 or end
            if pattern.search(text[first:start].decode(errors="surrogateescape")):
                lines.append(number)
            number += 1
    return lines
