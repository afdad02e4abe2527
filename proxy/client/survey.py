"""A look over the whole workspace with no daemon, for `pillion trust` and `pillion doctor`."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.file_names import is_home_or_filesystem_root
from ...base.waiting import Timeout
from ...indexers.languages.registry import Grammars, suffix_of
from ...indexers.languages.servers import Language, ServerKind
from ...workspace.settings.files import SettingsFiles
from ...workspace.state.folders import folder_for
from ...workspace.state.trust import Supplied, Trust
from ...workspace.view.view import View
from ..detection.catalogue import supplied_table
from ..detection.detection import Detector, Launch, Project
from .handshake import Handshake
from .ignored_sources import NOT_OURS
from .server import Server


class Sample(NamedTuple):
    """A project, in one language."""

    language: Language
    project: Project
    # One of the project's files.
    path: str


class Trial(NamedTuple):
    """The result of starting a server once."""

    failure: str | None
    version: str = ""


def samples(root: str, detector: Detector, kinds: list[ServerKind]) -> list[Sample]:
    """One for each project in each language."""
    found: dict[tuple[str, Project], Sample] = {}
    languages = {extension: kind.language for kind in reversed(kinds) for extension in kind.language.ids}
    for folder, names in _walk(root):
        for extension, name in {os.path.splitext(name)[1]: name for name in sorted(names, reverse=True)}.items():
            if language := languages.get(extension):
                path = os.path.relpath(os.path.join(folder, name), root)
                project = detector.project_of(path, language)
                found.setdefault((language.name, project), Sample(language, project, path))
    return list(found.values())


def files_by_language(root: str, grammars: Grammars, kinds: list[ServerKind]) -> Counter[tuple[str, bool]]:
    """By the language's name, and whether it has a grammar. Code in an unknown one goes by its suffix or name."""
    served = {extension: kind.language.name for kind in reversed(kinds) for extension in kind.language.ids}
    counts: Counter[tuple[str, bool]] = Counter()
    for name in (name for _, names in _walk(root) for name in names):
        grammar, suffix = grammars.for_path(name), suffix_of(name)
        pattern = f"*{suffix}" if grammars.lacks_grammar(suffix) else name
        title = served.get(suffix) or (grammar.title if grammar else grammars.lacks_grammar(name) and pattern)
        if title:
            counts[title, grammar is not None] += 1
    return counts


def _walk(root: str) -> Iterator[tuple[str, list[str]]]:
    for folder, folders, names in os.walk(root):
        kept = (name for name in folders if name not in NOT_OURS and not name.startswith("."))
        folders[:] = [] if is_home_or_filesystem_root(folder) else sorted(kept)
        yield folder, names


def supplied_for_servers(
    root: str, settings: SettingsFiles, trust: Trust, environment: Mapping[str, str]
) -> Iterator[Supplied]:
    tables = settings.from_workspace.lsp.servers
    yield from (supplied_table(root, name, table) for name, table in tables.items())
    detector = Detector(root, settings, trust, environment)
    kinds = [*(kind for kind, _ in detector.catalogue.withheld), *detector.catalogue.every_kind]
    for sample in samples(root, detector, kinds):
        for kind in kinds:
            if kind.language.name == sample.language.name:
                yield from detector.supplied_for(kind, detector.project_of(sample.path, kind.language))


def try_out(root: str, settings: SettingsFiles, launch: Launch, environment: Mapping[str, str]) -> Trial:
    try:
        server = Server(
            launch, root, View(root, settings), Handshake(launch, root, folder_for("cache", root), environment)
        )
    except Refusal as refusal:
        return Trial(refusal.message)
    try:
        server.await_start(Timeout(settings.current.lsp.timeout_seconds))
    except Refusal as refusal:
        return Trial(refusal.message)
    finally:
        server.stop()
    return Trial(None, server.capabilities.version)
