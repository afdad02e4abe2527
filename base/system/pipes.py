"""Waiting on pipes and other descriptors."""

import select
from collections.abc import Iterable


def readable(descriptors: Iterable[int], seconds: float | None = None) -> set[int]:
    """Waits until some have data or have ended, and gives those."""
    return _ready(descriptors, select.POLLIN, seconds)


def is_writable(descriptor: int, seconds: float | None = None) -> bool:
    return bool(_ready([descriptor], select.POLLOUT, seconds))


def has_lost_its_reader(descriptor: int) -> bool:
    return bool(_ready([descriptor], select.POLLERR | select.POLLHUP, 0))


def _ready(descriptors: Iterable[int], events: int, seconds: float | None) -> set[int]:
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, events)
    return {descriptor for descriptor, _ in poll.poll(None if seconds is None else seconds * 1000)}
