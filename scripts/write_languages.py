"""Writes the manual's tables of languages and servers from the languages' own tables."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pillion.indexers.languages.grammars import Grammar
from pillion.indexers.languages.registry import built_in_grammars, built_in_servers
from pillion.indexers.languages.servers import ServerKind

DOCS = Path(__file__).resolve().parent.parent / "docs"
START, END = "<!-- languages -->", "<!-- /languages -->"


def quoted(words: Iterable[str], joint: str = " ") -> str:
    return joint.join(f"`{word}`" for word in words)


def languages() -> Iterator[str]:
    yield "| Language | Name in settings | Files | `#!` |\n|---|---|---|---|"
    by_title: dict[str, list[Grammar]] = {}
    for grammar in built_in_grammars().by_name.values():
        by_title.setdefault(grammar.title, []).append(grammar)
    for title, grammars in sorted(by_title.items(), key=lambda each: each[0].lower()):
        files = quoted(word for each in grammars for word in f"{each.suffixes} {each.file_names}".split())
        programs = quoted(word for each in grammars for word in each.interpreters.split())
        yield f"| {title} | {quoted(each.name for each in grammars)} | {files} | {programs} |"


def server(kind: ServerKind) -> str:
    marks = {"second": kind.is_second, "trust": kind.runs, "**untested**": not kind.is_tested}
    listed = ", ".join(mark for mark, applies in marks.items() if applies)
    return f"`{kind.name}` ({listed})" if listed else f"`{kind.name}`"


def servers() -> Iterator[str]:
    yield "| Language | Markers | Servers, in order |\n|---|---|---|"
    for name, language in sorted({kind.language.name: kind.language for kind in built_in_servers()}.items()):
        kinds = ", ".join(server(kind) for kind in built_in_servers() if kind.language.name == name)
        yield f"| {name}{' (optional)' if language.is_optional else ''} | {quoted(language.markers, ', ')} | {kinds} |"


def current_pages() -> Iterator[tuple[Path, str]]:
    for page, rows in ((DOCS / "syntax.md", languages()), (DOCS / "language-servers.md", servers())):
        table = "\n".join([START, "<!-- `make docs` writes this from indexers/languages/tables. -->", *rows, END])
        before, after = re.split(f"{START}.*{END}", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        yield page, before + table + after


if __name__ == "__main__":
    for page, text in current_pages():
        page.write_text(text, encoding="utf-8")
