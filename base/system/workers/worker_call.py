"""What a function may ask of the worker process in which it runs."""

import signal

_garbage: list[object] = []


def restart_clock() -> None:
    """Gives the next step of the current call the whole limit."""
    _, limit = signal.getitimer(signal.ITIMER_PROF)
    signal.setitimer(signal.ITIMER_PROF, limit, limit)


def free_after_reply(value: object) -> None:
    """For what takes long to free, such as a tree, so that the caller does not wait for that."""
    _garbage.append(value)


def after_reply() -> None:
    _garbage.clear()
