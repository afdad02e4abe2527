"""Whether a change broke a text's syntax, by the language's real parser where there is one and else by its grammar."""

import re
from collections import Counter
from collections.abc import Sequence

from ...hashline.document import Document
from ...hashline.splice import LineMap, Splice
from ...workspace.syntax import OnSlow, SyntaxFault
from ..languages.grammars import Grammar, SyntaxJudge, function_called
from .faults import all_faults, is_clean, new_faults
from .parsed import Unparsed
from .parsers import Origin, Parsers, TextToParse, check_parsable
from .questions import has_error, is_lenient, judged

# Of a longer text, a judge that can go by sections is shown only those that changed.
_MAX_WHOLE_LINES = 500


class SyntaxCheck:
    """The check of one change to one text. Its methods raise `Unparsed` for what is beyond the limits."""

    def __init__(
        self, parsers: Parsers, before: Document | None, after: Document, splices: Sequence[Splice], on_slow: OnSlow
    ) -> None:
        self._parsers, self._splices, self._on_slow = parsers, splices, on_slow
        self._before, self._after = before if before and before.text else None, after
        self._line_map = LineMap.of(splices)

    def faults(self, grammar: Grammar) -> list[SyntaxFault]:
        check_parsable(self._after)
        judge = grammar.judge
        if judge is None:
            return self._by_grammar(grammar)
        if judge.only_confirms and not self._by_grammar(grammar):
            return []
        now = self._by_judge(grammar, judge, self._after)
        if now == []:
            return []
        earlier = self._by_judge(grammar, judge, self._before) if self._before else []
        # A judge that stops at an old error, or at syntax newer than itself, says nothing of the change.
        if now is None or earlier is None or (earlier and not judge.finds_all):
            return self._by_grammar(grammar)
        return self._new_among(now, earlier)

    def faults_as_twin(self, grammar: Grammar, twin: Grammar) -> bool:
        """A header may be C or C++, and JSON that already has comments or trailing commas may have more."""
        if not grammar.is_lenient:
            return self._parsers.ask(has_error, [TextToParse(self._after, twin)], on_slow=self._on_slow)
        old = self._before
        if old and self._parsers.run(is_lenient, old.tag, grammar, old.utf8, on_slow=self._on_slow):
            return bool(self.faults(twin))
        return True

    def is_template(self, grammar: Grammar) -> bool:
        """Whether the tags of a template may be what the parser stumbles on."""
        tags = re.findall(grammar.template_tag, self._after.normalised) if grammar.template_tag else []
        if not tags or self._before is None or tags != re.findall(grammar.template_tag, self._before.normalised):
            return bool(tags)
        judge = grammar.judge
        return bool(judge and not judge.finds_all and self._by_judge(grammar, judge, self._before))

    def _by_grammar(self, grammar: Grammar) -> list[SyntaxFault]:
        if not grammar.loader:
            return []
        ask, line_map, on_slow = self._parsers.ask, self._line_map, self._on_slow
        old, new = self._before and TextToParse(self._before, grammar), TextToParse(self._after, grammar)
        if ask(is_clean, [new], line_map, origin=old and Origin(old, self._splices), on_slow=on_slow):
            return []
        if old is None:
            return ask(all_faults, [new], line_map, afresh=True, on_slow=on_slow)
        if not ask(new_faults, [old, new], line_map, on_slow=on_slow):
            return []
        # A warning should not depend on which subtrees were reused.
        return ask(new_faults, [old, new], line_map, afresh=True, on_slow=on_slow)

    def _by_judge(self, grammar: Grammar, judge: SyntaxJudge, document: Document) -> list[SyntaxFault] | None:
        """None if it cannot tell."""
        last = len(document.lines)
        if judge.by_section and self._before and len(self._after.lines) > _MAX_WHOLE_LINES:
            document = self._changed_sections(grammar, document)
        try:
            subject = f"{grammar.name} {document.tag}"
            found = self._parsers.run(judged, subject, grammar, document.utf8, on_slow=self._on_slow)
        except Unparsed:
            if judge.finds_all:
                raise
            return None
        return None if found is None else [SyntaxFault(min(line, last), message) for line, message in found]

    def _changed_sections(self, grammar: Grammar, document: Document) -> Document:
        """The old text or the new, with the sections before the change emptied and those after it cut off."""
        regions, lines = self._line_map.regions, self._after.lines
        if not regions:
            return document
        sections = function_called(grammar.scanner)(lines)
        start = max((each.first - 1 for each in sections if each.first <= regions[0].new_start), default=0)
        end = min((each.first - 1 for each in sections if each.first > regions[-1].new_end + 1), default=len(lines))
        kept = document.lines[start : end + len(document.lines) - len(lines)]
        return Document(("\n" * start + "\n".join(kept) + "\n").encode(errors="replace"))

    def _new_among(self, now: Sequence[SyntaxFault], earlier: Sequence[SyntaxFault]) -> list[SyntaxFault]:
        """Each old fault excuses one with its message, by preference the one on its own line."""
        surplus = Counter(each.message for each in now) - Counter(each.message for each in earlier)
        old_lines = {self._line_map.follow((each.line, each.line)) for each in earlier}
        new: list[SyntaxFault] = []
        for fault in sorted(now, key=lambda each: (each.line, each.line) in old_lines):
            if surplus[fault.message] > 0:
                surplus[fault.message] -= 1
                new.append(fault)
        return sorted(new)
