"""One structural search or replace, as the server runs it: which files, in which workers, and what was not seen."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from ...base.errors import Refusal
from ...base.system.resources import usable_cores
from ...base.wording import counted, listed, printable
from ...hashline.document import tag_of
from ...indexers.content.required_literals import all_of
from ...indexers.syntax.parsed import Unparsed
from ...indexers.syntax.parsers import MAX_TEXT_BYTES, Parsers
from ...workspace.call import Call
from ...workspace.view.view import Snapshot
from ..grep.search_pass import SearchPass
from ..grep.workers import SearchWorkers
from ..query.query import check_patterns, compile_query
from ..scope.scope import Scope
from ..scope.skipped import Skipped
from .languages import BY_SUFFIX, AstLanguage, language_for
from .matching import Rule, TextMatches, find, rules_for
from .pattern import Pattern

_MAX_THREADS = 4


class Structural:
    """A pattern, with its replacement if there is one. `field` is what messages call the pattern."""

    def __init__(self, call: Call, parsers: Parsers, text: str, field: str, new: str | None = None) -> None:
        check_patterns([text], field, within_lines=False)
        self._call, self._parsers, self._field = call, parsers, field
        self._pattern = Pattern(text, field)
        self._new = None if new is None else self._pattern.template(new)
        self._key = tag_of(ascii((text, new)).encode())
        self._lock = threading.Lock()
        self._rules: dict[AstLanguage, list[Rule]] = {}
        self.skipped = Skipped()
        self._has_matched = False
        # The files that hold the pattern's words and were not searched, by the language that it is not valid in.
        self._passed_over: dict[str, set[str]] = {}
        self._blind_spots: dict[str, None] = {}

    def nominees(self, workers: SearchWorkers, scope: Scope, start: str = "") -> list[str]:
        """The files that hold the pattern's longest word, and that the index says may hold the others."""
        words = self._pattern.words
        queries = [compile_query([word], self._field, regex=False, case="sensitive", word=False) for word in words]
        matcher = compile_query(words[:1], self._field, regex=False, case="sensitive", word=False, within_lines=False)
        query = matcher._replace(required=all_of(each.required for each in queries))
        search_pass = SearchPass(self._call, workers, scope, query, start=start)
        with closing(search_pass.counts(1)) as counts:
            paths = [path for path, _ in counts]
        self.skipped |= search_pass.skipped
        return paths

    def each(self, paths: Iterable[str], load: Callable[[str], Snapshot]) -> Generator[tuple[Snapshot, TextMatches]]:
        """In order, while the next few files are parsed."""
        threads = min(usable_cores(), _MAX_THREADS)
        running: deque[tuple[Snapshot, Future[TextMatches]]] = deque()
        with ThreadPoolExecutor(threads, "structural") as pool:
            for path in paths:
                self._call.check_cancelled()
                running.append((snapshot := load(path), pool.submit(self._find, snapshot)))
                if len(running) > threads:
                    yield running[0][0], running.popleft()[1].result()
            yield from ((snapshot, future.result()) for snapshot, future in running)

    def conclude(self, languages: Callable[[], Iterable[AstLanguage]]) -> None:
        """Notes what was not searched. Refuses a pattern that is valid in none of the `languages` that were meant."""
        if not self._has_matched:
            # Where files hold the pattern's words, it was meant for their languages.
            self._check_valid({each for each in self._rules if not each.is_lenient} or {*languages(), *self._rules})
        for language, paths in sorted(self._passed_over.items()):
            why = f"it is not valid {language}" if language else "there is no grammar for them"
            files = f"{counted(len(paths), 'file')} with the pattern's words ({listed(sorted(paths))})"
            self._call.note(f"Not searched, as {why}: {files}.")
        if self._blind_spots:
            places = listed(self._blind_spots)
            self._call.note(
                f"A match may be hidden in a macro, a syntax error or other code that is not parsed: {places}."
            )

    def _check_valid(self, languages: set[AstLanguage]) -> None:
        if not languages:
            raise Refusal("not_found", "None of these files is in a language that `ast` knows. Search it as text.")
        meant = {each for each in languages if not each.is_lenient} or languages
        if not any(map(self._rules_for, sorted(meant))):
            names = listed(sorted(each.name for each in meant))
            raise Refusal(
                "malformed",
                f"`{self._field}` does not parse as one piece of code in {names}. "
                "Write a whole expression, statement or definition, with $NAME for one node and $$$NAME for a list. "
                "Nothing was searched or changed.",
            )

    def _rules_for(self, language: AstLanguage) -> list[Rule]:
        with self._lock:
            if language not in self._rules:
                try:
                    self._rules[language] = self._parsers.run(
                        rules_for, self._key + language.name, language, self._pattern
                    )
                except Unparsed as problem:
                    raise Refusal("malformed", f"`{self._field}` cannot be used: {problem}.") from None
            return self._rules[language]

    def _find(self, snapshot: Snapshot) -> TextMatches:
        if snapshot.text is None:
            return TextMatches([], [])
        path, document = snapshot.text.as_code(snapshot.path)
        text, language = printable(document.normalised), language_for(path)
        if not all(word in text for word in self._pattern.words):
            return TextMatches([], [])
        if not (language and (rules := self._rules_for(language))):
            self._passed_over.setdefault(language.name if language else "", set()).add(snapshot.name)
            return TextMatches([], [])
        try:
            if len(text) > MAX_TEXT_BYTES:
                raise Unparsed
            arguments = language, rules, self._pattern, text, self._new
            found = self._parsers.run(find, self._key + language.name + document.tag, *arguments)
        except Unparsed:
            self.skipped[snapshot.path] = "unparsed"
            return TextMatches([], [])
        self._has_matched |= bool(found.spans)
        self._blind_spots |= dict.fromkeys(f"{snapshot.name}:{line_at(text, at)}" for at in found.blind_spots)
        return _checked(found, snapshot, text)


def languages_in(scope: Scope) -> set[AstLanguage]:
    suffixes = BY_SUFFIX | {".ipynb": BY_SUFFIX[".py"]}
    return {
        language
        for suffix, language in suffixes.items()
        if any(part.live & part.table.ending_in(suffix) for part in scope.parts)
    }


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _checked(found: TextMatches, snapshot: Snapshot, parsed: str) -> TextMatches:
    """The parser saw no undecodable bytes, and only a notebook's code. A match over anything else is left as it is."""
    text = snapshot.document.normalised
    lossy = [span for span in found.replacements if text[span.start : span.end] != parsed[span.start : span.end]]
    if not lossy:
        return found
    return found._replace(
        replacements=[span for span in found.replacements if span not in lossy],
        rewritten=found.rewritten - sum(each.start <= start < each.end for each in lossy for start, _ in found.spans),
        left=sorted([*found.left, *(span.start for span in lossy)]),
    )
