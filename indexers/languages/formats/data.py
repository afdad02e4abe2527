"""JSON, TOML, YAML and XML, as their real parsers judge them. Each gives its first error's line and message."""

import json
import re
import tomllib
from typing import Any
from xml.parsers import expat

from ..masks import blanked

Faults = list[tuple[int, str]]

_STRING = rb'"(?:[^"\\\n]|\\.|(?!))*+"?'
_STRING_OR_COMMENT = re.compile(rb"(%b)|//.*|/\*(?:[^*]|\*(?!/)|(?!))*+\*/" % _STRING)
_LIBERTY = re.compile(rb"%b|(//|/\*|,\s*+[\]}])" % _STRING)
_NOT_A_NUMBER = re.compile(rb"%b|(NaN|Infinity)" % _STRING)
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_UNINDENTED = re.compile(rb"(?m)\S.*|^\t[ \t]*+(?=#|$)")
# The parser is written in Python. Past this, an edit would wait too long for it.
_MAX_YAML_BYTES = 100_000


def json_faults(text: bytes) -> Faults | None:
    """Comments are allowed."""
    if b"//" in text or b"/*" in text:
        text = _STRING_OR_COMMENT.sub(lambda found: found[1] or blanked(found[0]), text)
    constants: list[str] = []
    try:
        json.loads(text.decode(errors="replace").rstrip() or "0", parse_int=len, parse_constant=constants.append)
    except json.JSONDecodeError as error:
        return [(error.lineno, _lower_first(error.msg.removesuffix(" at").removesuffix(" starting")))]
    except RecursionError:
        return None
    if constants:
        found = next(each for each in _NOT_A_NUMBER.finditer(text) if each[1])
        return [(text.count(b"\n", 0, found.start()) + 1, f"`{found[1].decode()}` is not JSON")]
    return []


def is_lenient_json(text: bytes) -> bool:
    """Whether it has comments or trailing commas."""
    return any(found[1] for found in _LIBERTY.finditer(text))


def toml_faults(text: bytes) -> Faults | None:
    decoded = text.decode(errors="replace")
    try:
        tomllib.loads(decoded)
    except tomllib.TOMLDecodeError as error:
        if _is_newer_toml(decoded):
            return []
        place = _TOML_PLACE.search(str(error))
        line = int(place[1]) if place and place[1] else decoded.count("\n")
        return [(line, _lower_first(_TOML_PLACE.sub("", str(error))))]
    except (RecursionError, ValueError):
        return None
    return []


def _is_newer_toml(text: str) -> bool:
    """tomlkit is far slower than tomllib, but reads TOML 1.1."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        tomlkit.parse(text).unwrap()
    except (TOMLKitError, ValueError, RecursionError):
        return False
    return True


def yaml_faults(text: bytes) -> Faults | None:
    """Nothing is constructed, so any tag passes and none runs."""
    import warnings

    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    if len(text) > _MAX_YAML_BYTES:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            parser: Any = YAML(typ="safe", pure=True)
            return _repeated_keys(list(parser.compose_all(_with_spaces(text).decode(errors="replace"))))[:1]
    except MarkedYAMLError as error:
        return [_yaml_fault(error)]
    except (YAMLError, RecursionError, AssertionError):  # It asserts that the version is one that it knows.
        return None


def _with_spaces(yaml: bytes) -> bytes:
    """A tab is valid wherever it does not indent, but the parser takes few."""
    return _UNINDENTED.sub(lambda found: found[0].replace(b"\t", b" "), yaml) if b"\t" in yaml else yaml


def _yaml_fault(error: Any) -> tuple[int, str]:
    # An open quote or a key with no colon is noticed further down.
    is_cause_above = str(error.context).endswith(("quoted scalar", "simple key"))
    mark = error.context_mark if is_cause_above else error.problem_mark
    return mark.line + 1, " ".join(filter(None, [error.problem, error.context]))


def _repeated_keys(waiting: list[Any]) -> Faults:
    found: Faults = []
    seen: set[int] = set()
    while waiting:
        node = waiting.pop()
        # An alias is the very node that it names.
        if node.id == "scalar" or id(node) in seen:
            continue
        seen.add(id(node))
        if node.id == "sequence":
            waiting += node.value
            continue
        keys: set[tuple[str, str]] = set()
        for key, value in node.value:
            waiting.append(value)
            if key.id == "scalar" and key.value != "<<":
                if (key.tag, key.value) in keys:
                    found.append((key.start_mark.line + 1, f"the key `{key.value[:40]}` is there already"))
                keys.add((key.tag, key.value))
    return sorted(found)


def xml_faults(text: bytes) -> Faults:
    """expat reads no external entity unless it is given a handler for them."""
    try:
        expat.ParserCreate("utf-8").Parse(text.decode(errors="replace").encode(), True)
    except expat.ExpatError as error:
        is_cut_short = error.code == expat.errors.codes[expat.errors.XML_ERROR_NO_ELEMENTS]
        return [(error.lineno, "the root element is not closed" if is_cut_short else expat.ErrorString(error.code))]
    return []


def _lower_first(message: str) -> str:
    return message[:1].lower() + message[1:]
