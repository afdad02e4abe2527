"""A source's address. It stays text: it can name no option, helper or command."""

import os
import re
from urllib.parse import urlsplit

from ...base.errors import InvalidParams
from ...base.vcs.remote import GIT_SCHEMES, WEB_SCHEMES
from ...workspace.call import Call
from ..stored_text import storable

_SCP_LIKE = re.compile(r"(?:\w[\w.-]*@)?\w[\w.-]*:(?!:|//).+")
_ON_A_FORGE = re.compile(r"https://(?:github\.com|gitlab\.com|codeberg\.org|bitbucket\.org|git\.sr\.ht)(?:/[^/?#]+){2}")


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
        if parts.scheme not in GIT_SCHEMES + WEB_SCHEMES or not (parts.hostname or parts.scheme == "file"):
            raise InvalidParams("`url` must be file://PATH, or start with https, http, ssh or git and name a host")
        if parts.password or (parts.username and parts.scheme in WEB_SCHEMES):
            raise InvalidParams("`url` holds a login, which would be stored and shown. Leave it to git's credentials")
        url = url.rstrip("/")
        return url, parts.scheme in GIT_SCHEMES or url.endswith(".git") or bool(_ON_A_FORGE.fullmatch(url))
    if os.path.exists(path := call.paths.absolute(url)):
        return os.path.realpath(path), True
    if _SCP_LIKE.fullmatch(url):
        return url, True
    raise InvalidParams(f"`url` must be a URL, USER@HOST:PATH or a local repository, and there is no {path}")
