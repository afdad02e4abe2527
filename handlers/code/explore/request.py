"""From a query to its reply: which kind it is, and the files that it covers."""

from collections.abc import Collection, Iterator

from ....base.errors import Refusal
from ....base.wording import counted
from ....search.explore.explorer import Covered, Exploration
from ....search.explore.likely import likely_files
from ....search.explore.question import is_plain_word, question_of, symbol_in
from ....search.explore.ranking import rank
from ....search.graph.lookup import definitions_named
from ....search.graph.names import Names
from ....search.graph.source import Definition
from ....search.graph.sources import Sources
from ....search.scope.constraints import Constraints, parse_constraints, words_of
from ....search.scope.scope import Scope
from ....workspace.call import Call
from ...replies.search import empty_scope_sentence, skipped_fields
from ...results.common import SkippedFields
from ...results.explore import ExploreModeFields, ExploreResult
from ...services import Services
from ...tools.explore import ExploreParams
from .answers import lay_out_answers
from .overview import lay_out_map
from .page import ExplorePage
from .served import Served, ask_running_server
from .symbol import lay_out_symbol

_LIMIT, _MAX_LIMIT = 10, 200
# A client that asks for itself keeps a person waiting.
_HOUSEKEEPING_SECONDS = 1.5
# Of the page, for a symbol whose name is an ordinary word too.
_SYMBOL_SHARE = 0.6


class ExploreRequest:
    """One call of the tool."""

    def __init__(self, services: Services, call: Call, params: ExploreParams) -> None:
        self._services, self._call, self._params = services, call, params
        self._limit = min(params.limit or _LIMIT, _MAX_LIMIT)
        self._constraints = parse_constraints(words_of(params.constraints, "constraints"), call.paths, "constraints")
        self._query = params.query.encode(errors="replace").decode().strip()
        self._name = symbol_in(self._query)
        self._question = question_of(self._query)
        self._served: Served | None = None

    def result(self) -> ExploreResult:
        services, call = self._services, self._call
        exploration = Exploration(services.search.exploring.index, call, self._scopes, self._likely)
        if self._params.housekeeping:
            exploration.shorten_wait(_HOUSEKEEPING_SECONDS)
        if self._name and services.proxy.pool.servers:
            # The index is not held while a server works.
            for source, symbol in exploration.answer(lambda *covered: self._definitions(*covered)[1])[:1]:
                self._served = ask_running_server(services.proxy, call, source.path, symbol)
        page, fields, skipped, pending = exploration.answer(self._lay_out)
        is_complete = not (pending or fields.get("unexamined") or skipped["skippedPaths"])
        return {"text": page.printed(), **fields, **skipped, "pending": pending, "complete": is_complete}

    def _scopes(self) -> list[Scope]:
        """The constraints choose among a symbol's definitions. Its callers may be anywhere."""
        search, call, constraints = self._services.search, self._call, self._constraints
        scopes = [search.scope(call, constraints)]
        if self._name and (constraints.terms or call.paths.prefix):
            scopes.append(search.scope(call, Constraints(named=("", *constraints.named))))
        return scopes

    def _likely(self, due: Collection[str]) -> Iterator[str]:
        return likely_files(self._services.search, self._call, self._question, self._name, due)

    def _lay_out(self, *covered: Covered) -> tuple[ExplorePage, ExploreModeFields, SkippedFields, int]:
        call, chosen, widest = self._call, covered[0], covered[-1]
        page, skipped, pending = ExplorePage(call, self._params.budget), widest.skipped, len(widest.reader.pending)
        if sentence := skipped.sentence(call.paths):
            call.note(sentence)
        if problem := self._services.search.exploring.index.problem:
            raise Refusal("io", f"{problem} `grep`, `find` and `outline` work without it.")
        if pending:
            ready = len(widest.reader.files)
            page.say(f"[Incomplete: {ready:,} of {ready + pending:,} files are indexed so far. Ask again later.]")
        if not chosen.scope.count:
            page.say(empty_scope_sentence(chosen.scope, include_ignored=True))
        fields = self._fields(page, *covered)
        return page, fields, skipped_fields(call, skipped), pending

    def _fields(self, page: ExplorePage, *covered: Covered) -> ExploreModeFields:
        call, chosen, search = self._call, covered[0], self._services.search
        if not self._query:
            if not chosen.reader.files:
                return {"mode": "map", "results": [], "parts": []}
            touched = {path for path in search.frecency.scores() if call.session.known_tag(path)}
            limit = self._limit if self._params.limit else None
            return lay_out_map(call, page, chosen, search.exploring.popularity, touched, limit)
        names, definitions = self._definitions(*covered)
        if not self._name or not definitions:
            return self._answers(page, chosen)
        is_word = is_plain_word(self._name)
        fields = lay_out_symbol(call, page, names, definitions, self._served, _SYMBOL_SHARE if is_word else 1)
        if is_word and len(definitions) < self._limit:
            ranking = rank(chosen.reader, chosen.load, self._question, self._limit)
            shown = {each.source.path for each in definitions}
            others = [each for each in ranking.found if each.file.path not in shown][: self._limit - len(definitions)]
            if others and page.say("As a word:"):
                fields["results"] += lay_out_answers(call, page, chosen, ranking._replace(found=others))
        del fields["results"][self._limit :]
        return fields

    def _definitions(self, *covered: Covered) -> tuple[Names, list[Definition]]:
        widest = covered[-1]
        names = Names(Sources(widest.reader, self._services.syntax.grammars(), widest.load))
        found = definitions_named(names, covered[0].reader, self._name) if self._name else []
        return names, found

    def _answers(self, page: ExplorePage, covered: Covered) -> ExploreModeFields:
        call, reader = self._call, covered.reader
        likeness = self._services.search.exploring.embeddings.likeness(call, reader, self._query)
        ranking = rank(reader, covered.load, self._question, self._limit, likeness)
        if not ranking.found and reader.files:
            page.say(
                f"None of its words is in the {counted(len(reader.files), 'file')} indexed. `grep` finds any text."
            )
        elif self._name and reader.files and not is_plain_word(self._name):
            page.say(f"No definition of `{self._name}` was found. These have its words:")
        fields: ExploreModeFields = {"mode": "question", "results": lay_out_answers(call, page, covered, ranking)}
        if likeness:
            fields["withoutVectors"] = likeness.lacking
        return fields
