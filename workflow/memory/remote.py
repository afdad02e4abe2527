"""Asking a git repository for a revision. Its address stays text: it can name no option, helper or command."""

import os
import re
from urllib.parse import urlsplit

from ...base.errors import InvalidParams, Refusal
from ...base.system.processes.commands import run_command
from ...base.wording import one_line
from ...workspace.call import Call
from ...workspace.stored_text import storable

_SECONDS = 30
_GIT_SCHEMES = ("ssh", "git", "file")
_WEB_SCHEMES = ("https", "http")
_SCP_LIKE = re.compile(r"(?:\w[\w.-]*@)?\w[\w.-]*:(?!:|//).+")
_ON_A_FORGE = re.compile(r"https://(?:github\.com|gitlab\.com|codeberg\.org|bitbucket\.org|git\.sr\.ht)(?:/[^/?#]+){2}")
_ADVERTISED = re.compile(r"^([0-9a-f]{40,64})\t(\S+)$", re.MULTILINE)
# These would bring in the config of a repository, which may name commands.
_LOCAL_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CONFIG")


def address_of(call: Call, given: str) -> tuple[str, bool]:
    """The address as it is stored, and whether it looks like a repository's."""
    url = storable(given, "url")
    if not url.isprintable() or url.startswith("-"):
        raise InvalidParams("`url` must not start with a dash or hold control characters")
    if "://" in url:
        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise InvalidParams(f"`url` is no URL: {error}") from None
        if parts.scheme not in _GIT_SCHEMES + _WEB_SCHEMES or not (parts.hostname or parts.scheme == "file"):
            raise InvalidParams("`url` must be file://PATH, or start with https, http, ssh or git and name a host")
        if parts.password or (parts.username and parts.scheme in _WEB_SCHEMES):
            raise InvalidParams("`url` holds a login, which would be stored and shown. Leave it to git's credentials")
        url = url.rstrip("/")
        return url, parts.scheme in _GIT_SCHEMES or url.endswith(".git") or bool(_ON_A_FORGE.fullmatch(url))
    if os.path.exists(path := call.paths.absolute(url)):
        return os.path.realpath(path), True
    if _SCP_LIKE.fullmatch(url):
        return url, True
    raise InvalidParams(f"`url` must be a URL, USER@HOST:PATH or a local repository, and there is no {path}")


def revision_at(call: Call, url: str, ref: str) -> str:
    inherited = {name: value for name, value in call.safe_environment.items() if name not in _LOCAL_VARIABLES}
    environment = inherited | {
        "GIT_DIR": os.devnull,
        "GIT_ALLOW_PROTOCOL": ":".join(_GIT_SCHEMES + _WEB_SCHEMES),
        # Nobody is there to answer a question.
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ASKPASS": "",
        "SSH_ASKPASS_REQUIRE": "never",
    }
    run = run_command(["git", "ls-remote", "--", url, ref], "/", environment, _SECONDS, call.check_cancelled)
    if run.exit_code != 0:
        cause = run.problem or f"failed: {one_line(run.output.strip().partition(chr(10))[0], 300)}"
        raise Refusal("io", f"`git ls-remote` {cause}")
    # Git matches a pattern against the ends of names, so `main` also brings `refs/heads/old/main`.
    revisions = {name: revision for revision, name in _ADVERTISED.findall(run.output)}
    for name in (ref, f"refs/heads/{ref}", f"refs/tags/{ref}"):
        if name in revisions:
            return revisions[name]
    raise Refusal("not_found", f"the repository has no {ref}")
