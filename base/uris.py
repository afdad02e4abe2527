"""file: URIs, for names that need not be UTF-8."""

import os
from urllib.parse import quote, unquote, urlsplit


def path_from_uri(uri: str) -> str | None:
    """None for what is not a local file."""
    parts = urlsplit(uri, allow_fragments=False)
    if parts.scheme != "file" or parts.netloc not in ("", "localhost"):
        return None
    # Some editors leave a `?` in a file's name unescaped.
    escaped = f"{parts.path}?{parts.query}" if "?" in uri else parts.path
    path = unquote(escaped, errors="surrogateescape")
    return path if path.startswith("/") and "\0" not in path else None


def uri_from_path(absolute: str) -> str:
    return "file://" + quote(os.fsencode(absolute))
