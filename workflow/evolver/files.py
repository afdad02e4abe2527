"""The evolver's folder, which all of a user's workspaces share."""

import json
import os
import time
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import webencodings

from ...base.errors import Refusal
from ...base.system.files import read_at, read_file
from ...base.system.folders import home
from ...base.system.locks import locked
from ...base.system.whole_files import replace_whole
from ...base.wording import timestamp
from ...hashline.document import split_lines, with_lf
from .analysis import DEFAULT_TRAITS, bounded
from .record import Record, from_line

EVENTS, PERSONALITY, DIGEST, STRATEGY, DISABLED, LOG = (
    "events.jsonl",
    "personality.json",
    "digest.md",
    "strategy",
    "DISABLED",
    "evolver.log",
)
# A file that grows past its size keeps this many lines.
_BOUNDS = {EVENTS: (8 * 2**20, 5000), LOG: (2**20, 2000)}
_LOCK_SECONDS = 5
_PRIVATE = 0o600


class History(NamedTuple):
    """The records of an `events.jsonl`, and the number of its corrupt lines."""

    records: list[Record]
    corrupt: int

    @classmethod
    def of(cls, lines: Sequence[str]) -> "History":
        records = [record for record in map(from_line, lines) if record]
        return cls(records, len(lines) - len(records))


class Personality(NamedTuple):
    """The traits, as `personality.json` has them."""

    traits: dict[str, float]
    # The keys of the sessions that the last run saw.
    seen: list[str]


def lines_of(path: str) -> list[str] | None:
    if (file := read_file(path, path)) is None:
        return None
    text: str = webencodings.decode(file.data, "utf-8", errors="replace")[0]
    return [line for line in split_lines(with_lf(text)) if line.strip()]


class EvolverFiles:
    """The files in the evolver's folder. Whatever changes them runs within `changing`."""

    def __init__(self) -> None:
        self.folder = os.path.join(home("config" if os.environ.get("PILLION_HOME") else "state"), "evolver")

    @contextmanager
    def changing(self) -> Generator[None]:
        deadline = time.monotonic() + _LOCK_SECONDS

        def give_up_in_time() -> None:
            if time.monotonic() > deadline:
                raise Refusal("io", f"Another process keeps {self.folder} locked. Try again.")

        try:
            os.makedirs(self.folder, mode=0o700, exist_ok=True)
            with locked(self._path(".lock"), give_up_in_time):
                yield
        except OSError as error:
            raise Refusal("io", f"Cannot write {error.filename or self.folder}: {error.strerror}.") from None

    def has(self, name: str) -> bool:
        return os.path.exists(self._path(name))

    def lines(self, name: str) -> list[str]:
        return lines_of(self._path(name)) or []

    def history(self, last: int | None) -> History:
        """The file may take megabytes, so only the lines that are wanted are held."""
        try:
            with open(self._path(EVENTS), encoding="utf-8-sig", errors="replace") as file:
                return History.of(deque(filter(str.strip, file), last))
        except (FileNotFoundError, NotADirectoryError):
            return History([], 0)
        except OSError as error:
            raise Refusal("io", f"Cannot read {error.filename}: {error.strerror}.") from None

    def personality(self) -> Personality:
        """A file that cannot be understood gives the defaults."""
        with suppress(KeyError, OverflowError, RecursionError, TypeError, ValueError):
            stored = json.loads("".join(self.lines(PERSONALITY)))
            traits = {name: bounded(float(stored[name])) for name in DEFAULT_TRAITS}
            return Personality(traits, list(map(str, stored.get("seen", ()))))
        return Personality(dict(DEFAULT_TRAITS), [])

    def keep(self, personality: Personality) -> None:
        self.write(PERSONALITY, [json.dumps(personality.traits | {"seen": personality.seen})])

    def log(self, message: str) -> None:
        self.append(LOG, [f"[{timestamp(time.time())}] {message}"])

    def append(self, name: str, lines: Iterable[str]) -> None:
        with open(self._path(name), "a+b", opener=_privately) as file:
            size = file.tell()
            # A line that a crash cut short must not take the next one with it.
            is_torn = size and read_at(file.fileno(), 1, size - 1) != b"\n"
            file.write((b"\n" if is_torn else b"") + _encoded(lines))
        max_bytes, kept_lines = _BOUNDS[name]
        if size > max_bytes:
            self.write(name, self.lines(name)[-kept_lines:])

    def write(self, name: str, lines: Iterable[str]) -> None:
        replace_whole(self._path(name), _encoded(lines), _PRIVATE)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path(name))

    def _path(self, name: str) -> str:
        return os.path.join(self.folder, name)


def _encoded(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, _PRIVATE)
