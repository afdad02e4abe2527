"""Secret files, known by their usual names or by what they hold, and those that a tool's call names."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import cast

_SECRET = re.compile(
    r"(?is)\.env(?:[.-].*)?|.+\.(?:env|pem|key|p12|pfx|jks|keystore|ppk)|id_(?:rsa|dsa|ecdsa|ed25519)[^.]*"
    r"|\.netrc|\.pypirc|\.pgpass|\.git-credentials|\.?(?:secrets|credentials)\.(?:json|ya?ml|toml)|service[-_]account.*\.json"
    r"|_netrc|\.authinfo|\.htpasswd|\.secrets|\.dev\.vars(?:\..+)?|\.vault[-_](?:token|pass(?:word)?)(?:\.txt)?"
    r"|\.s3cfg|\.boto|\.dockercfg|rclone\.conf|(?:.*\.)?kubeconfig|(?:client_secret.*|application_default_credentials)\.json"
    r"|(?:terraform|secrets?)(?:\.auto)?\.tfvars(?:\.json)?|.+\.tfstate(?:\..*backup)?|credentials\.tfrc\.json"
)
_IN_FOLDERS = (
    *("/.aws/credentials", "/.kube/config", "/.docker/config.json", "/gh/hosts.yml"),
    *("/.gem/credentials", "/.cargo/credentials"),
)
# Settings that are the usual place for a credential, but mostly have none. This is matched at the end of a path.
_SETTINGS = re.compile(
    r"(?is)/(?:\.envrc(?:\.[^/]+)?|\.flaskenv|\.npmrc|\.yarnrc(?:\.yml)?|\.?bunfig\.toml|pip\.(?:conf|ini)|\.condarc"
    r"|[^/]+\.(?:tfvars|pkrvars)(?:\.json|\.hcl)?|\.terraformrc|nuget\.config|settings\.xml|auth\.(?:json|toml)"
    r"|(?:gradle|local|key|keystore|signing|sentry)\.properties|\.sentryclirc|\.my\.cnf|\.?mcp\.json"
    r"|local\.settings\.json|\.bundle/config|\.git/config)$"
)
# The start of a value that is written out: no variable, placeholder, switch or small number.
_LITERAL = rb"""["']?+(?:(?:bearer|basic) |(?!))?+(?!(?:true|false|null|\d{1,5})\b)[^\s"'$%<{\[(`,]"""
_CREDENTIAL = re.compile(
    rb"(?i)(?:token|secret|pass(?:word|wd|phrase)|(?:[_.-]pass|(?-i:Pass))(?![a-z])|_auth|authident|authorization"
    rb"|(?:api|access|signing|(?<!public)(?<!hash)(?<!range)(?<!sort)(?<!partition)[_.-])key)"
    rb"(?![\w.-]{0,40}(?:name|id|arn|file|path|url|ttl|type|alias)s?\b)[\w.-]{0,40}+"
    rb"""(?:["']?[ \t]*+[:=][ \t]*+|>|" value=)"""
    + _LITERAL
    # As an option's value, in an address, or as the makers of a service spell theirs.
    + rb'|"--(?:[\w-]{0,40}-)?(?:token|secret|password|key)",\s*+'
    + _LITERAL
    + rb"|https?://[\w-]{20,200}+@"
    rb"|://[^\s/:@]*+:[^\s/@$%{<][^\s/@]*+@|\b(?-i:gh[opsu]_|github_pat_|glpat-|sk[-_]|xox[bp]-|AKIA)[\w-]{16}"
    rb'|^[ \t]*+BUNDLE_\w+__(?:COM|IO|ORG|NET|DEV): "(?!http)|PRIVATE KEY-----',
    re.MULTILINE,
)
# As in `.env`, any variable of direnv's may be a secret, whatever it is called.
_VARIABLE = re.compile(rb"(?im)^(?:\xef\xbb\xbf)?[ \t]*+(?:export[ \t]+)?\w++=(?![\"']?[./~])" + _LITERAL)
_SHARED = re.compile(r"(?i)(?:^|[._-])(?:example|sample|template|dist|defaults|pub|public)(?:$|[._-])|\.d\.ts$")
# There `auth.json` has the words of a login form.
_TRANSLATIONS = re.compile(
    r"(?i)/(?:_?locales?|i18n|l10n|lang|languages|translations?|messages)/(?:[^/]+/)?auth\.json$"
)
# At the file's start, so that source which only quotes a key is none.
_KEY = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File-|(?:#.*\n)*AGE-SECRET-KEY-1"
    rb'|\{[^{}]*"private_key"\s*:\s*"-----BEGIN )'
)
_KEY_BYTES, _SETTINGS_BYTES = 1024, 2**20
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


def holds_secret(path: str, data: bytes) -> bool:
    """Whether a file is a private key, whatever its name, or is settings with a credential in them."""
    if _KEY.match(data, 0, _KEY_BYTES):
        return True
    signs = (_CREDENTIAL, _VARIABLE) if os.path.basename(path).startswith(".envrc") else (_CREDENTIAL,)
    return _is_settings(path) and any(each.search(data, 0, _SETTINGS_BYTES) for each in signs)


def holds_secret_on_disk(path: str) -> bool:
    """What is no plain file holds none: to open a pipe would wait for its writer."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return holds_secret(path, file.read(_SETTINGS_BYTES if _is_settings(path) else _KEY_BYTES))
    return False


def _is_settings(path: str) -> bool:
    if _SHARED.search(os.path.basename(path)) or _TRANSLATIONS.search(f"/{path}"):
        return False
    return bool(_SETTINGS.search(f"/{path}"))


def secret_at(name: str, folder: str) -> str | None:
    """The real path, if it is a secret file's. A folder such as a virtual environment is none."""
    if _IN_NO_PATH.search(name):
        return None
    absolute = os.path.normpath(os.path.join(folder, os.path.expanduser(name)))
    real = os.path.realpath(absolute)
    if is_secret(absolute) or is_secret(real):
        return None if os.path.isdir(real) else real
    # As in `*.tfvars`.
    matching = glob.glob(os.path.expanduser(name), root_dir=folder) if "*" in name and _is_settings(name) else []
    files = {absolute, real, *(os.path.join(folder, each) for each in matching)}
    return real if any(map(holds_secret_on_disk, files)) else None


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
