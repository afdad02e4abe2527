"""replace."""

import os
from collections.abc import Callable, Iterator, Sequence

from ...base.errors import InvalidParams, Refusal
from ...base.wording import counted, listed
from ...indexers.files.path_table import PathTable
from ...search.near_miss import files_near, near_miss
from ...search.replace import FileMatches, matches_in, plan_replacements
from ...search.scope.constraints import parse_constraints, words_of
from ...search.scope.skipped import Skipped
from ...search.structural.languages import language_for
from ...search.structural.structural import Structural, languages_in, line_at
from ...search.substitution import LiteralSubstitution, RegexSubstitution
from ...workspace.call import Call
from ...workspace.commit.pending import Pending
from ...workspace.operations.notebooks import check_readable
from ...workspace.operations.planning import carry_out
from ...workspace.view.view import Snapshot
from ..replies.changes import outcome_result
from ..replies.search import folder_sentence, skipped_fields
from ..results.files import ReplaceResult
from ..services import Services
from ..tools.files import ReplaceParams

Load = Callable[[str], Snapshot]


def replace(services: Services, call: Call, params: ReplaceParams) -> ReplaceResult:
    replacer = Replacer(services, call, params)
    outcome = carry_out(call, replacer.plan, dry_run=params.dry_run, strict=params.strict)
    places = replacer.places
    summary = [f"{counted(places, 'place')} in {counted(len(outcome.changes), 'file')}."] if places > 1 else []
    result = outcome_result(services, call, outcome, summary=summary)
    return {**result, "replacements": places, **skipped_fields(call, replacer.skipped)}


class Replacer:
    """Plans one replace, and keeps what its reply has to say."""

    def __init__(self, services: Services, call: Call, params: ReplaceParams) -> None:
        self._services, self._call, self._params = services, call, params
        # Blank constraints, as from an unset shell variable, must not come to mean every file.
        self._words = words_of(params.constraints or "", "constraints")
        if bool(params.path) == bool(self._words):
            raise InvalidParams("give either `path` or `constraints` (`*` means every file)")
        if params.ast and params.regex:
            raise InvalidParams("give either `ast` or `regex`")
        self.places = 0
        self.skipped = Skipped()
        self._searched = ""

    def plan(self, pending: Pending) -> None:
        call, params = self._call, self._params
        if not params.path or params.ast:
            # Other commits need not wait for a search or a parser.
            pending.transaction.release_lock()

        def load(path: str) -> Snapshot:
            snapshot = pending.load(os.path.join(call.workspace.root, path))
            return snapshot.raw if snapshot.document.damage else snapshot

        found = self._by_structure(pending, load) if params.ast else self._by_text(pending, load)
        self.places = plan_replacements(call, pending, found, params.new, every=params.all)
        if self._words and (only := folder_sentence(call, parse_constraints(self._words, call.paths, "constraints"))):
            call.note(only)
        if gaps := self.skipped.sentence(call.paths, found_nothing=not self.places):
            call.note(gaps)
        if not self.places and (unparsed := [path for path, why in self.skipped.items() if why == "unparsed"]):
            names = listed(sorted(map(call.paths.name, unparsed)))
            problem = f"`old` may match in {names}, but parsing or rewriting that is past the parser's limits"
            raise Refusal("too_large", f"{problem}. Nothing was changed. Replace it as text, or with `regex`.")
        if not self.places:
            fails = "matches nothing to rewrite" if params.ast else "does not occur"
            problem = f"`old` {fails} in {self._searched}. Nothing was changed."
            raise Refusal("not_found", "\n".join([problem, *self._hint(pending)]))

    def _by_text(self, pending: Pending, load: Load) -> Iterator[FileMatches]:
        call, params = self._call, self._params
        substitution = (RegexSubstitution if params.regex else LiteralSubstitution)(params.old, params.new)
        if params.path:
            paths = self._named_file(pending)
        else:
            paths, count, self.skipped = self._services.search.matching_files(
                call, substitution.lookup_pattern, regex=params.regex, constraints=self._words, by_stat=True
            )
            paths = self._with_planned(pending, paths, count)
            pending.transaction.resume()
        for done, path in enumerate(paths, 1):
            call.check_cancelled()
            yield matches_in(load(path), substitution, every=params.all)
            call.progress("Matching", done, len(paths))
        for text in substitution.unexpanded[:3]:
            call.note(f"`{text}` in `new` stands for no group, so it is plain text. Groups are \\0, \\1 and \\g<name>.")

    def _by_structure(self, pending: Pending, load: Load) -> Iterator[FileMatches]:
        call, params, search = self._call, self._params, self._services.search
        structural, scope = Structural(call, self._services.syntax.parsers, params.old, "old", params.new), None
        if params.path:
            paths = self._named_file(pending)
        else:
            scope = search.scope(call, parse_constraints(self._words, call.paths, "constraints"), by_stat=True)
            paths = self._with_planned(pending, structural.nominees(search.workers, scope), scope.count)
        left: list[str] = []
        for done, (snapshot, found) in enumerate(structural.each(paths, load), 1):
            left += (f"{snapshot.name}:{line_at(snapshot.document.normalised, at)}" for at in found.left)
            yield FileMatches(snapshot, list(found.replacements), found.rewritten)
            call.progress("Matching", done, len(paths))
        self.skipped = structural.skipped
        named = (language_for(load(path).document.as_code(path)[0]) for path in paths)
        structural.conclude(lambda: languages_in(scope) if scope else filter(None, named))
        if left:
            why = "`new` has no place for a comment, keyword or other text within"
            pending.warnings.append(f"{counted(len(left), 'place')} stayed, as {why}: {listed(left)}")

    def _named_file(self, pending: Pending) -> list[str]:
        snapshot = pending.load(self._params.path or "")
        check_readable(snapshot)
        self._searched = snapshot.name
        return [snapshot.path]

    def _with_planned(self, pending: Pending, paths: Sequence[str], count: int) -> list[str]:
        """The index knows nothing of what the earlier requests of a batch have planned."""
        self._searched = f"the {counted(count, 'file')} that the constraints leave"
        if not (planned := pending.texts):
            return list(paths)
        constraints = parse_constraints(self._words, self._call.paths, "constraints")
        table = PathTable(sorted(path for path, text in planned.items() if text))
        states = dict.fromkeys(table.paths, " M")
        chosen = table.chosen(constraints.mask(table, self._call.paths.prefix, states)) if table.paths else []
        return sorted({*(path for path in paths if path not in planned), *chosen})

    def _hint(self, pending: Pending) -> list[str]:
        call, params = self._call, self._params
        if params.ast:
            return [f"Warning: {warning}." for warning in pending.warnings]
        if params.path:
            return near_miss(call, [pending.load(params.path)], params.old, regex=params.regex)
        paths = [] if params.regex else files_near(self._services.search, call, params.old, self._words)
        return near_miss(call, list(map(call.load, paths)), params.old, regex=False)
