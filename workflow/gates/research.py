"""Whether a report rests on enough sources. They are the agent's word: nothing is fetched."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from ...base.errors import InvalidParams

_MIN_SOURCES = 2


class CitedSource(NamedTuple):
    """A source that a report cites, as the agent describes it."""

    url: str
    retrieved_at: str
    claims_used: list[str]
    confidence: str


def shortfall(sources: Sequence[CitedSource], reason_for_none: str) -> str | None:
    pages = {_page(source, f"sources[{number}]") for number, source in enumerate(sources)}
    if reason_for_none.strip():
        return None
    if len(pages) < _MIN_SOURCES:
        return f"it needs {_MIN_SOURCES} different sources, and has {len(pages)}"
    if all(source.confidence == "low" for source in sources):
        return "every source is low in confidence"
    return None


def _page(source: CitedSource, field: str) -> tuple[str, str, str]:
    try:
        datetime.fromisoformat(source.retrieved_at)
    except ValueError:
        raise InvalidParams(f"`{field}.retrievedAt` must be an ISO date or time, not {source.retrieved_at!r}") from None
    if not any(claim.strip() for claim in source.claims_used):
        raise InvalidParams(f"`{field}.claimsUsed` must say what the report takes from it")
    if (page := page_at(source.url)) is None:
        raise InvalidParams(f"`{field}.url` must be a URL, not {source.url!r}")
    return page


def page_at(address: str) -> tuple[str, str, str] | None:
    """Two links to parts of one page are one source. None for what is no URL."""
    try:
        url = urlsplit(address.strip())
    except ValueError:
        return None
    if not (url.scheme and (url.netloc or url.path)):
        return None
    return url.netloc.lower().removeprefix("www."), url.path.rstrip("/"), url.query
