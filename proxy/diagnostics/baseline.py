"""The texts that files had before a piece of work: one commit, a session, or a gate's task."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping

from attrs import Factory, frozen

from ...hashline.document import Document, document_of
from ...workspace.commit.change import Change
from ...workspace.commit.journal import Journal


@frozen
class Baseline:
    """The texts that files had before a piece of work.

    Each changed path's earlier text, or None where there was no file. A move empties one path and fills another.
    """

    texts: Mapping[str, Document | None] = Factory(dict[str, Document | None])
    # Those among them whose earlier text cannot be had.
    unknown: frozenset[str] = frozenset()
    # When the work began, if it took long enough for files to change that nothing keeps the earlier text of.
    began: float = math.inf

    @classmethod
    def unknown_for(cls, paths: Collection[str]) -> "Baseline":
        return cls(dict.fromkeys(paths), frozenset(paths))

    @classmethod
    def of_commit(cls, changes: Iterable[Change]) -> "Baseline":
        texts: dict[str, Document | None] = {}
        unknown: set[str] = set()
        for change in changes:
            texts[change.before.path] = change.before.text
            texts.setdefault(change.path, None)
            if change.before.exists and not change.before.text:
                unknown.add(change.before.path)
        return cls(texts, frozenset(unknown))

    @classmethod
    def of_session(cls, journal: Journal, session: str, matters: Callable[[str], bool], commits: range) -> "Baseline":
        """Before the first of the session's `commits` that touched each file. The journal outlives the daemon."""
        texts: dict[str, Document | None] = {}
        unknown: set[str] = set()
        for entry in journal.with_sub_agents(session, commits):
            for file in journal.files(entry):
                if file.path not in texts and matters(file.path):
                    data = journal.contents(entry, file)[0] if file.old_tag else None
                    texts[file.path] = text = document_of(data, file.codec)
                    if text is None and file.kind != "created":
                        unknown.add(file.path)
                if matters(file.final_path):
                    texts.setdefault(file.final_path, None)
        return cls(texts, frozenset(unknown))

    def then(self, later: "Baseline") -> "Baseline":
        """For both pieces of work together."""
        added = {path: text for path, text in later.texts.items() if path not in self.texts}
        unknown = self.unknown.union(later.unknown.intersection(added))
        return Baseline({**self.texts, **added}, unknown, min(self.began, later.began))

    def among(self, matters: Callable[[str], bool]) -> "Baseline":
        texts = {path: text for path, text in self.texts.items() if matters(path)}
        return Baseline(texts, self.unknown.intersection(texts), self.began)


def tag_if_any(document: Document | None) -> str | None:
    return document and document.tag
