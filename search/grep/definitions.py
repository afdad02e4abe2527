"""Whether a hit is the name in a definition, judged from its line alone. `outline` and `lsp` know for sure."""

import re
from collections.abc import Sequence

_MAX_LINE_LENGTH = 300
PROSE = (".md", ".rst", ".txt", ".adoc")
# As Java and Kotlin write one before a definition on the same line.
ANNOTATION = r"(?:@[A-Z][\w.]*+(?:\([^()]*+\)|(?!))?+\ ++|(?!))"
_DEFINITION = re.compile(
    rf"""[ \t]*+ {ANNOTATION}*+
        (?: (?:pub(?:\([a-z ]+\))?|export|default|async|static|public|private|protected|internal|abstract|final|local
              |unsafe|extern(?:\ "C")?|const(?=\ fn|\ enum)|declare|data|sealed|open|inline|override|typedef)
            \ ++ |(?!))*+
        (?: (?:def|fn|fun|func(?:\ \([^)]*+\))?|function\*?|macro_rules!|\#\ *define)[ \t]++ (?:\w++[.:]|(?!))?+ (\w++)
          | (?:class|struct|enum|union|trait|interface|type|namespace|mod|module|record|object)\ ++
            (\w++) (?=\ *+(?:[{{(:<=\[]|$|(?:extends|implements|struct|interface|final)\b))
        )
      | (?:export\ |pub\ |(?!))?+ (?:const|let|var|static)\ (\w++) \ *+ [:=]
      # C and its kin: a function's head starts at the margin, with its visibility, or with an annotation.
      | (?: [ \t]*+ {ANNOTATION}++ | [ \t]++ (?=public|private|protected) |(?!))?+ (?!return|else)
        (?:[\w:<>,\[\]]++[ \t*&]++|(?!))++ (?:\w++::|(?!))*+ (\w++) \( (?: [^;]*+ $ | [^;()]*+ \) [\w\ ,]*+ \{{ )
    """,
    re.VERBOSE | re.ASCII,
)


def defined_name(line: str) -> str | None:
    found = _DEFINITION.match(line) if len(line) <= _MAX_LINE_LENGTH else None
    return found and found[found.lastindex or 0]


def is_definition(path: str, line: str, ranges: Sequence[tuple[int, int]]) -> bool:
    found = _DEFINITION.match(line) if len(line) <= _MAX_LINE_LENGTH else None
    if not found or path.endswith(PROSE):
        return False
    first, last = found.span(found.lastindex or 0)
    return any(start < last and first < end for start, end in ranges)
