"""The table as the user's settings, and the workspace's trusted ones, extend it."""

import json
import os
import shlex

import attrs

from ...base.file_names import is_within
from ...indexers.languages.registry import built_in_servers
from ...indexers.languages.servers import Language, ServerKind
from ...workspace.settings.files import WORKSPACE_SETTINGS, SettingsFiles, merged_tables
from ...workspace.settings.servers import ServerSettings
from ...workspace.state.trust import Supplied, Trust

_UNKNOWN_CODE = "whatever it loads from this repository"


class Catalogue:
    """The kinds of server that are known under the current settings."""

    def __init__(self, root: str, settings: SettingsFiles, trust: Trust) -> None:
        self.problems: list[str] = []
        # What the workspace's settings would change if they were trusted.
        self.withheld: list[tuple[ServerKind, Supplied]] = []
        # Servers whose command the workspace gave, and a person has seen.
        self.vouched_for: set[str] = set()
        self._kinds = {kind.name: kind for kind in built_in_servers()}
        for name, table in settings.from_user.lsp.servers.items():
            if kind := self._extended(name, table):
                self._kinds[name] = kind
        for name, table in settings.from_workspace.lsp.servers.items():
            if kind := self._extended(name, table):
                if trust.covers(supplied := supplied_table(root, name, table)):
                    kind = _pinned(root, kind, supplied)
                    # The person has agreed to this very command, in this repository.
                    self._kinds[name] = attrs.evolve(kind, runs=None) if table.command else kind
                    self.vouched_for |= {name} if table.command else set()
                else:
                    self.withheld.append((kind, supplied))
        lsp = settings.current.lsp
        known = self._kinds.keys() | lsp.servers.keys()
        self.problems += [
            f"[lsp] names the server {name!r}, and there is none (known: {', '.join(sorted(known))})."
            for name in (*lsp.prefer, *lsp.disable)
            if name not in known
        ]
        commanded = [name for name, table in lsp.servers.items() if table.command]
        order = dict.fromkeys([*lsp.prefer, *commanded, *self._kinds])
        self.kinds = [self._kinds[name] for name in order if name in self._kinds and name not in lsp.disable]
        # With those that are disabled, which trust in the workspace's settings may bring back.
        self.every_kind = list(self._kinds.values())
        self.chosen = {*lsp.prefer, *commanded}

    @property
    def packaged_languages(self) -> list[Language]:
        """Those whose installed packages can be followed, even if their servers are disabled."""
        return list({kind.language.name: kind.language for kind in self.every_kind if kind.language.packages}.values())

    @property
    def endings_with_includes(self) -> set[str]:
        """Those of the files that only languages with includes read, such as `.c`."""
        languages = [kind.language for kind in self.every_kind]
        others = {ending for language in languages if not language.include for ending in language.ids}
        return {ending for language in languages for ending in language.ids} - others

    def serving(self, path: str) -> list[ServerKind]:
        extension = os.path.splitext(path)[1]
        return [kind for kind in self.kinds if extension in kind.language.ids]

    def _extended(self, name: str, table: ServerSettings) -> ServerKind | None:
        kind = self._kinds.get(name)
        language = kind.language if kind else Language(table.language or name, {})
        language = next(
            (each.language for each in built_in_servers() if table.language in each.language.ids.values()), language
        )
        if table.extensions is not None:
            ids = {each: language.ids.get(each, table.language or each[1:]) for each in table.extensions}
            language = attrs.evolve(language, ids=ids)
        if table.markers is not None:
            language = attrs.evolve(language, markers=tuple(table.markers), groups=())
        if not (language.ids and (kind or table.command)):
            self.problems.append(
                f"[lsp.servers.{name}] is ignored: a new server needs `command`, "
                "and `extensions` or a built-in `language`."
            )
            return None
        kind = kind or ServerKind(name, language, (), runs=_UNKNOWN_CODE)
        if table.needs_trust is not None:
            runs, downloads = (kind.runs or _UNKNOWN_CODE, kind.downloads) if table.needs_trust else (None, None)
            kind = attrs.evolve(kind, runs=runs, downloads=downloads)
        return attrs.evolve(
            kind,
            language=language,
            command=tuple(table.command or kind.command),
            only_if=None if table.command else kind.only_if,
            is_second=kind.is_second if table.second is None else table.second,
            diagnostics=table.diagnostics or kind.diagnostics,
            options=merged_tables(kind.options, table.options),
            settings=merged_tables(kind.settings, table.settings),
            environment={**kind.environment, **table.environment},
        )


def supplied_table(root: str, name: str, table: ServerSettings) -> Supplied:
    """All of the table counts, since a server's options and environment can name programs too."""
    rest = {key: value for key, value in attrs.asdict(table).items() if value not in (None, {}) and key != "command"}
    parts = [shlex.join(table.command or ()), json.dumps(rest, sort_keys=True, default=str) if rest else ""]
    named = (os.path.normpath(os.path.join(root, word)) for word in table.command or ())
    files = tuple(os.path.relpath(file, root) for file in named if is_within(file, root) and os.path.isfile(file))
    return Supplied(f"{WORKSPACE_SETTINGS} [lsp.servers.{name}]: {' '.join(filter(None, parts))}", files)


def without_downloads(kind: ServerKind) -> ServerKind:
    if kind.downloads is None:
        return kind
    return attrs.evolve(
        kind,
        options=merged_tables(kind.options, kind.downloads.options),
        environment={**kind.environment, **kind.downloads.environment},
    )


def _pinned(root: str, kind: ServerKind, supplied: Supplied) -> ServerKind:
    """A server runs in its project's folder, where a relative name would mean another file than the trusted one."""
    files = {os.path.join(root, path) for path in supplied.files}
    arguments = (
        file if (file := os.path.normpath(os.path.join(root, word))) in files else word for word in kind.command[1:]
    )
    return attrs.evolve(kind, command=(kind.command[0], *arguments))
