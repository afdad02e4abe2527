"""The grammars as settings extend them."""

from collections.abc import Callable

from ...workspace.settings.files import Settings, SettingsFiles
from ...workspace.settings.languages import LanguageSettings
from .grammars import Grammar
from .registry import Grammars, built_in_grammars


class ConfiguredGrammars:
    """Called for the grammars under the settings in force. Those hold no table that waits for trust."""

    def __init__(self, settings: SettingsFiles, announce: Callable[[str], None] = lambda _: None) -> None:
        self._announce = announce
        self._settings = settings
        self._latest: tuple[Settings, Grammars] | None = None

    def __call__(self) -> Grammars:
        current, latest = self._settings.current, self._latest
        if not current.languages:
            return built_in_grammars()
        if latest is None or latest[0] is not current:
            latest = self._latest = current, self._built(current)
            for problem in latest[1].problems:
                self._announce(problem)
        return latest[1]

    def _built(self, settings: Settings) -> Grammars:
        built_in = built_in_grammars()
        changed: list[Grammar] = []
        problems: list[str] = []
        for name, table in settings.languages.items():
            base = built_in.by_name.get(name)
            if problem := self._problem(name, table, base):
                problems.append(f"[languages.{name}] is ignored: {problem}.")
            else:
                changed.append(_extended(base or Grammar(name, name, ""), table))
        kept = (each for each in built_in.by_name.values() if all(each.name != other.name for other in changed))
        return Grammars([*kept, *changed], problems)

    def _problem(self, name: str, table: LanguageSettings, base: Grammar | None) -> str | None:
        if base is None and not (table.grammar and (table.suffixes or table.file_names or table.interpreters)):
            known = ", ".join(built_in_grammars().by_name)
            return f"a new language needs `grammar` and `suffixes` (built in: {known})"
        if base and not base.loader and table.query and not table.grammar:
            return "it is read without a grammar, so it takes no `query`"
        # A table that needs no trust must not take a file away from its check.
        own = self._settings.from_workspace.languages.get(name)
        for word in (*own.suffixes, *own.file_names) if own and own.grammar is None and own.query is None else ():
            if (holder := built_in_grammars().for_path(word)) and holder.name != name:
                return f"{word} is read as {holder.title}, which only your own config.toml can change"
        return None


def _extended(base: Grammar, table: LanguageSettings) -> Grammar:
    if table.grammar:
        # Nothing that was written for the built-in grammar's nodes and gaps can be assumed of another.
        known_by = base.suffixes, base.file_names, base.interpreters
        base = Grammar(base.name, base.title, *known_by, is_code=base.is_code, loader=table.grammar, query_text="")
    return base._replace(
        suffixes=" ".join([base.suffixes, *table.suffixes]),
        file_names=" ".join([base.file_names, *table.file_names]),
        interpreters=" ".join([base.interpreters, *table.interpreters]),
        query_text=base.query_text if table.query is None else table.query,
        blocks=base.blocks._replace(
            lists=" ".join([base.blocks.lists, *table.lists]), bodies=" ".join([base.blocks.bodies, *table.lists])
        ),
    )
