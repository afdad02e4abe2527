"""Waiting on pipes and other descriptors."""

import os
import select
from collections.abc import Iterable


class Waker:
    """Lets one thread end another's wait on descriptors, of which `descriptor` is one."""

    def __init__(self) -> None:
        self.descriptor, self._writer = os.pipe()

    def wake(self) -> None:
        os.write(self._writer, b"!")

    def reset(self) -> None:
        os.read(self.descriptor, 64)

    def close(self) -> None:
        os.close(self.descriptor)
        os.close(self._writer)


def never_block(descriptor: int) -> None:
    """A write to a full pipe then raises `BlockingIOError`."""
    os.set_blocking(descriptor, False)


def keep_from_children(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)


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
