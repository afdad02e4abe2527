"""Secret files, known by their usual names or as private keys, and those that a tool's call names."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import cast

_SECRET = re.compile(
    r"(?is)\.env(?:[.-].*)?|.+\.(?:env|pem|key|p12|pfx|jks|keystore|ppk)|id_(?:rsa|dsa|ecdsa|ed25519)[^.]*"
    r"|\.netrc|\.pypirc|\.pgpass|\.git-credentials|\.?(?:secrets|credentials)\.(?:json|ya?ml|toml)|service[-_]account.*\.json"
)
_IN_FOLDERS = "/.aws/credentials", "/.kube/config", "/.docker/config.json"
_SHARED = re.compile(r"(?i)(?:^|[._-])(?:example|sample|template|dist|defaults|pub|public)(?:$|[._-])|\.d\.ts$")
# At the file's start, so that source which only quotes a key is none.
_KEY = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File-|(?:#.*\n)*AGE-SECRET-KEY-1"
    rb'|\{[^{}]*"private_key"\s*:\s*"-----BEGIN )'
)
_KEY_BYTES = 1024
_PATH_KEYS = (
    *("path", "paths", "file_path", "filePath", "notebook_path", "dir_path", "source", "sources", "target"),
    *("constraints", "glob", "include", "include_pattern"),
)
_PATCH_KEYS = "input", "command", "patchText"
_PATCHED = re.compile(
    r"(?m)^\[(.+?)(?:#[0-9A-Fa-f]{16})?\][ \t\r]*$|^MOVE[ \t]+(\S.*)$|^[ \t]*\*\*\* (?:\w+ File|Move to): (.+)$"
)
# As in `@.env`, `.env:3-9` and `.env#TAG`, which tools take for the file.
_DECORATION = re.compile(r"^(?:@|file://)|(?:[:#]L?\d+(?:[-:]L?\d+)?|#[0-9A-Fa-f]{16})$")
# NUL, and the surrogates that stand for no byte.
_IN_NO_PATH = re.compile(r"[\0\ud800-\udc7f\udd00-\udfff]")
# These show names, and no content.
_LISTING_TOOLS = "find", "ls"


def is_secret(path: str) -> bool:
    name = path.rpartition("/")[2]
    return not _SHARED.search(name) if _SECRET.fullmatch(name) else f"/{path}".lower().endswith(_IN_FOLDERS)


def holds_key(data: bytes) -> bool:
    """Whether a file is a private key, whatever its name."""
    return _KEY.match(data, 0, _KEY_BYTES) is not None


def secret_at(name: str, folder: str) -> str | None:
    """The real path, if it is a secret file's. A folder such as a virtual environment is none."""
    if _IN_NO_PATH.search(name):
        return None
    absolute = os.path.normpath(os.path.join(folder, os.path.expanduser(name)))
    real = os.path.realpath(absolute)
    if is_secret(absolute) or is_secret(real):
        return None if os.path.isdir(real) else real
    return real if holds_key(start_of(real)) else None


def start_of(path: str) -> bytes:
    """Empty for what is no plain file: to open a pipe would wait for its writer."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(_KEY_BYTES)
    return b""


def secrets_named(tool: str, arguments: Mapping[str, object], folder: str) -> list[str]:
    """The real paths of the secret files among the arguments of an agent's tool, Pillion's or its own."""
    names = () if tool in _LISTING_TOOLS else _names_in(arguments)
    found = (secret_at(_DECORATION.sub("", name), folder) for name in names if not name.startswith("!"))
    return list(dict.fromkeys(filter(None, found)))


def _names_in(arguments: Mapping[str, object]) -> Iterator[str]:
    for key in _PATH_KEYS:
        value = arguments.get(key)
        for each in cast(list[object], value) if isinstance(value, list) else [value]:
            if isinstance(each, str):
                yield from each.split() if key == "constraints" else [each]
    for key in _PATCH_KEYS:
        if isinstance(patch := arguments.get(key), str):
            yield from ("".join(each).strip(' \t\r"') for each in _PATCHED.findall(patch))
