"""The account of what a search did not cover. Every tool that searches gives it in these words."""

from collections import Counter
from collections.abc import Callable

from ...base.limits import FILE_BYTES
from ...base.wording import listed
from ...indexers.content.text import Skip
from ...workspace.settings.files import WORKSPACE_SETTINGS
from ...workspace.view.paths import Paths

_LABELS: dict[Skip, str] = {
    "unparsed": "unparsed",
    "undecodable": "not fully decoded",
    "nul_bytes": "with NUL bytes",
    "too_large": f"over {FILE_BYTES >> 20} MiB",
    "unreadable": "unreadable",
    "nested_repository": "nested repository",
    "ignored": "hidden by .ignore",
    "sparse": "outside the sparse checkout",
    "binary": "binary",
    "symlink": "symlinked",
}
# Nobody expects a hit in an image, and a link's target is searched under its own name.
_EXPECTED = {"binary", "symlink"}


class Place(str):
    """A path that stands for the tracked files at or below it which the file list lacks."""

    files: int
    # One of them for each ending.
    samples: list[str]


class Skipped(dict[str, Skip]):
    """Why each path was not searched, or not all of it. Paths are relative to the root; a folder ends in a slash."""

    @property
    def gaps(self) -> list[str]:
        """The paths that may well hold a hit. An answer is complete only if there are none."""
        if _EXPECTED.issuperset(self.values()):
            return []
        return sorted(path for path, reason in self.items() if reason not in _EXPECTED)

    @property
    def unsearched_files(self) -> int:
        """A file that is not fully decoded was searched as far as it goes."""
        return len(self) - sum(self[path] == "undecodable" or not _is_listed_file(path) for path in self.gaps)

    @property
    def counts(self) -> Counter[Skip]:
        counts = Counter(self.values())
        if not _EXPECTED.issuperset(counts):
            for path, reason in self.items():
                if isinstance(path, Place):
                    counts[reason] += path.files - 1
        return counts

    def among(self, matters: Callable[[str], object]) -> "Skipped":
        """Only the files that matter to a question. A folder stays if it may hold such a file."""

        def stays(path: str) -> object:
            if isinstance(path, Place):
                return any(map(matters, path.samples))
            return path[-1:] in ("", "/") or matters(path)

        return Skipped({path: reason for path, reason in self.items() if stays(path)})

    def sentence(self, paths: Paths, *, found_nothing: bool = False) -> str:
        """Names the gaps. The other files are counted only where they may explain an empty answer."""
        if not ((gaps := self.gaps) or found_nothing):
            return ""
        counts = self.counts
        parts: list[str] = []
        for reason, label in _LABELS.items():
            if counts[reason] > 1:
                label = label.replace("repository", "repositories")
            if names := [paths.name(path) or "." for path in gaps if self[path] == reason]:
                parts.append(f"{counts[reason]:,} {label} ({listed(names)})")
            elif counts[reason] and found_nothing:
                parts.append(f"{counts[reason]:,} {label}")
        if not parts:
            return ""
        advice = f" Name the codec in the `encoding` setting of {WORKSPACE_SETTINGS}." if counts["undecodable"] else ""
        return f"Skipped: {'; '.join(parts)}.{advice}"


def _is_listed_file(path: str) -> bool:
    return not (isinstance(path, Place) or path[-1:] in ("", "/"))
