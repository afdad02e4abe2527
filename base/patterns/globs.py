"""Git's globs as RE2 expressions over a path's bytes.

They judge one path, as git's wildmatch does: not what lies below a match. No glob can make them backtrack.
"""

import os
import re

_TOKEN = re.compile(
    rb"""(?P<folders> (?<![^/]) \*{2,} (?:\\?/|\Z) )
       | (?P<star> \*+ )
       | \[ (?P<negated> [!^]?+ ) (?P<members> \]?+ (?: \[:[^\]]*:\] | \\. | [^\]\\] |(?!))*+ ) \]
       | (?P<broken> \[ | \\\Z )
       | (?P<one> \? )
       | \\? (?P<literal> . )""",
    re.VERBOSE | re.DOTALL,
)
_MEMBER = re.compile(rb"(?P<named>\[:[^\]]*:\])|\\?(?P<first>.)(?:-\\?(?P<last>.))?", re.DOTALL)
_NAMED_CLASSES = {
    b"[:alnum:]": rb"[0-9A-Za-z]",
    b"[:alpha:]": rb"[A-Za-z]",
    b"[:blank:]": rb"[ \t]",
    b"[:cntrl:]": rb"[\x00-\x1f\x7f]",
    b"[:digit:]": rb"[0-9]",
    b"[:graph:]": rb"[!-~]",
    b"[:lower:]": rb"[a-z]",
    b"[:print:]": rb"[ -~]",
    b"[:punct:]": rb"[!-/:-@\[-`{-~]",
    b"[:space:]": rb"[ \t\r\n]",
    b"[:upper:]": rb"[A-Z]",
    b"[:xdigit:]": rb"[0-9A-Fa-f]",
}
ANY_FOLDERS = b"(?:.*/)?"


def glob_source(glob: bytes) -> bytes | None:
    """None for a glob that can match nothing, such as one with an open bracket."""
    pieces: list[bytes] = []
    for token in _TOKEN.finditer(glob):
        if token["literal"]:
            pieces.append(quoted(token["literal"]))
        elif token["folders"]:
            pieces.append(ANY_FOLDERS if token[0].endswith(b"/") else b".*")
        elif token["star"] or token["one"]:
            pieces.append(b"[^/]*" if token["star"] else b"[^/]")
        elif token["broken"] or not (members := _members(token["members"], bool(token["negated"]))):
            return None
        else:
            pieces.append(b"[%b]" % quoted(members))
    return b"".join(pieces)


def typed_glob_source(glob: str) -> str:
    """For a glob that somebody typed. Unlike git's it counts characters, and its brackets also stand for themselves."""
    pieces: list[str] = []
    for token in re.finditer(_TOKEN.pattern.decode(), glob, _TOKEN.flags):
        if token["folders"] or token["star"] or token["one"]:
            pieces.append((glob_source(b"*" if token["star"] else token[0].encode()) or b"").decode())
        elif token["members"] is None:
            pieces.append(spelled(token[0][-1]))
        else:
            pieces.append(_typed_brackets(token))
    return "".join(pieces)


def _typed_brackets(token: re.Match[str]) -> str:
    """Matches one of the members, or the brackets' own text."""
    listed, itself = token["members"], spelled(token[0])
    narrow = bytes(byte for byte in _members(os.fsencode(listed), False) if byte < 0x80).decode()
    members = spelled(narrow + "".join(each for each in listed if not each.isascii()))
    for first, last in re.findall(r"(.)-([^\0-\x7f])", listed):
        if first < last:
            members += f"{spelled(max(first, chr(0x80)))}-{spelled(last)}"
    if token["negated"]:
        return f"(?:{itself}|[^/{members}])"
    return f"(?:{itself}|[{members}])" if members else f"(?:{itself})"


def escaped_glob(name: str) -> str:
    """The glob that matches only this name."""
    return re.sub(r"[*?\[\\]", r"\\\g<0>", name)


def anchored_glob(line: str, folder: str) -> str:
    """A line of an ignore file in that folder, as a glob that starts with `/` or `**/`. Its `!` stays."""
    sign, glob = "!" if line.startswith("!") else "", line.removeprefix("!").rstrip("/")
    if glob.startswith("~/"):
        return sign + escaped_glob(os.path.expanduser("~")) + glob[1:]
    return sign + (f"{escaped_glob(folder)}/{glob.lstrip('/')}" if "/" in glob else f"**/{glob}")


def spelled(text: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)


def quoted(text: bytes) -> bytes:
    return b"".join(b"\\x%02x" % byte for byte in text)


def _members(body: bytes, negated: bool) -> bytes:
    everything = bytes(range(256))
    members: set[int] = set()
    for member in _MEMBER.finditer(body):
        if member["first"]:
            members.update(member["first"], range(member["first"][0], (member["last"] or member["first"])[0] + 1))
        elif member["named"] in _NAMED_CLASSES:
            members.update(*re.findall(_NAMED_CLASSES[member["named"]], everything))
        else:
            return b""
    return bytes(byte for byte in everything if (byte in members) != negated and byte != ord("/"))
