"""The paths that a file of settings or a source spells out."""

import re
from functools import lru_cache
from typing import NamedTuple

from .packages import text_of

# The settings that are known to say where to read.
_KEYS = "extends|include|files|paths?|members|rootDirs|typeRoots|types|baseUrl|extra-paths|extraPaths|stubPath|root"
_VALUE = r"""["']?\s*[:=]\s*(\[[^\]]*|\{[^}]*|["'][^"']*|\.\./\S*)"""
_GO_PATH = r"=> (.*)|^[ \t]*(?:use )?(\.{0,2}/[^/*\n].*)"
_C_FLAG = r"""(?<![\w-])-(?:I|isystem|iquote|idirafter|include)(?:",)?[\s"\\]*([^\s"\\,\]]+)"""
_SETTING = re.compile(rf"\b({_KEYS}){_VALUE}|{_GO_PATH}|{_C_FLAG}", re.MULTILINE)
_IN_MANIFEST = re.compile(r'"(imports)"\s*:\s*(\{(?:[^{}]|\{[^{}]*\})*)')
_PATH = re.compile(r"""["']([^"'\n]+)["']?|^([^\s"'\[{]+)""")
# Those that say where to write, or what to leave out.
_NOT_READ = re.compile(rf"(?i)\b(?:out(?:dir|file|put)?|declarationDir|exclude|ignore|omit){_VALUE}")
# A path that climbs, perhaps from a variable such as `$rootDir`, or an absolute one.
_ANY_PATH = re.compile(r"""(?:(?<![\w./])|\$\w+/|\}/)((?:\.\./)+\w[\w./@+-]*)|(?<![\w./:<}*])(/\w[\w.-]*/[\w./@+-]+)""")
_IMPORTING = r"\b(?:from|import|require|include)[ (]*"


class SpelledPath(NamedTuple):
    """A path as it is written."""

    path: str
    # Whether a known setting or an import gives it. Any other may be no more than a text.
    is_read: bool
    key: str = ""


@lru_cache(maxsize=512)
def in_settings(file: str, is_manifest: bool, _signature: object) -> list[SpelledPath]:
    text, found = text_of(file), set[SpelledPath]()
    for key, *values in set((_IN_MANIFEST if is_manifest else _SETTING).findall(text)):
        found |= {SpelledPath(quoted or bare, True, key) for quoted, bare in _PATH.findall("".join(values))}
    others = {"".join(each) for each in _ANY_PATH.findall(_NOT_READ.sub("", text))} - {each.path for each in found}
    found |= {SpelledPath(path, False) for path in others}
    return sorted(each for each in found if "\0" not in each.path)


def climbing_pattern(depth: int) -> str:
    """For a quoted path that climbs over that many folders, as far as its first name."""
    return rf"""["']/?((?:\.\./){{{depth + 1},}}[^/"'\n\x00]*)"""


def in_source(text: str, depth: int) -> set[SpelledPath]:
    """Those that leave a folder in which the source lies that deep."""
    if "../" * (depth + 1) not in text:
        return set()
    pattern = climbing_pattern(depth)
    imported = re.findall(_IMPORTING + pattern, text)
    return {SpelledPath(path, path in imported) for path in re.findall(pattern, text)}
