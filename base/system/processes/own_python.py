"""How Pillion's own Python processes are started: the user's locale changes nothing, and they pass nothing on."""

import os
import sys
from contextlib import suppress

from ...file_names import is_within

# -P keeps the working folder off the import path. In UTF-8 mode names and arguments mean the same under every
# locale, and unlike PYTHONUTF8 the flag does not reach the user's programs.
OWN_PYTHON = (sys.executable, "-P", "-X", "utf8")
_COERCED_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")
# Each of the daemon's fifty threads would hoard up to 240 KB of freed memory, in pieces all over the heap, which keep
# the free space around them from being joined and used again. glibc can be told only as a process starts.
_NO_THREAD_CACHES = "glibc.malloc.tcache_count=0"


def import_path_outside(root: str) -> str:
    """PYTHONPATH for a process of ours, which must never import the workspace's own modules."""
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return os.pathsep.join(
        each for each in entries if os.path.isabs(each) and not is_within(os.path.realpath(each), root)
    )


def daemon_tunables() -> str:
    """GLIBC_TUNABLES for the daemon. The user's own come last, and so count."""
    return ":".join(filter(None, [_NO_THREAD_CACHES, os.environ.get("GLIBC_TUNABLES")]))


def undo_daemon_tunables() -> None:
    """So that the user's programs do not inherit them."""
    if own := os.environ.pop("GLIBC_TUNABLES", "").removeprefix(_NO_THREAD_CACHES).removeprefix(":"):
        os.environ["GLIBC_TUNABLES"] = own


def restart_in_utf8() -> None:
    """Replace this process, if its locale made Python take names and arguments for another encoding."""
    if sys.getfilesystemencoding() == "utf-8":
        return
    _, *words = sys.orig_argv
    own = words[: len(words) - len(sys.argv) + 1]
    os.execv(sys.executable, [sys.executable, "-X", "utf8", *own, *map(_as_utf8, sys.argv[1:])])


def undo_locale_coercion() -> None:
    """Under the C locale Python sets LC_CTYPE (PEP 538), which the user's programs would inherit."""
    if os.environ.get("LC_CTYPE") not in _COERCED_LOCALES:
        return
    with suppress(OSError), open("/proc/self/environ", "rb") as file:
        given = [each.partition(b"=")[2] for each in file.read().split(b"\0") if each.startswith(b"LC_CTYPE=")]
        if given:
            os.environb[b"LC_CTYPE"] = given[0]
        else:
            del os.environ["LC_CTYPE"]


def _as_utf8(word: str) -> bytes:
    """Text that was typed in a locale such as Latin-1 is converted. A file's name, and UTF-8, keep their bytes."""
    raw = os.fsencode(word)
    try:
        raw.decode()
    except UnicodeDecodeError:
        return raw if os.path.lexists(raw) else word.encode(errors="surrogateescape")
    return raw


def detach() -> None:
    """Leaves the starter's process tree, which editors kill as a whole, and tells the starter the new pid."""
    if pid := os.fork():
        with suppress(BrokenPipeError):  # The starter has been killed meanwhile.
            os.write(1, b"%d" % pid)
        os._exit(0)  # pyright: ignore[reportPrivateUsage]
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
