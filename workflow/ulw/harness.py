"""A long task's context, progress and evidence, in files that outlive a model's context and that people can read."""

import os
import re
import time
from collections.abc import Sequence

from ...base.errors import Refusal
from ...base.system.files import DiskFile
from ...base.wording import one_line, printable, timestamp
from ...hashline.document import LINE_END, Document
from ...workspace.call import Call
from ..checks.activity import note_effect
from ..checks.receipts import Receipt, Receipts
from ..memory.own_files import read_own, session_folder, write_own
from ..stored_text import storable
from .tmux import Terminal

_TOOL = "ulw_harness"
_HEADING = "# Objective"
_MAX_CONTEXT_CHARACTERS = 20_000
_MAX_EVIDENCE_CHARACTERS = 2**20
_LATEST_CHARACTERS = 4000
_EVIDENCE = re.compile(r"(\d{1,9})-.*\.txt")


class Harness:
    """The files of one session's long task.

    Each action gives the path of the evidence that it kept, if any.
    """

    def __init__(self, call: Call, session: str | None = None) -> None:
        self.folder = session_folder("ulw", session or call.session.conversation)
        self._call = call

    def context(self) -> str | None:
        file, document = self._load("context.md")
        text = printable(document.normalised)
        if len(text) > _MAX_CONTEXT_CHARACTERS:
            text = f"{text[:_MAX_CONTEXT_CHARACTERS]}\n[Cut here. The rest is in {self._name('context.md')}.]"
        return text if file else None

    def objective(self) -> str:
        """Its first line. Empty before the start."""
        return (self.context() or "").removeprefix(_HEADING).strip().partition("\n")[0]

    def latest(self) -> str:
        """The end of the ledger."""
        text = printable(self._load("ledger.md")[1].normalised).strip()
        if len(text) <= _LATEST_CHARACTERS:
            return text
        end = text[-_LATEST_CHARACTERS:]
        return f"[Earlier entries are in {self._name('ledger.md')}.]\n{end.partition(chr(10))[2] or end}"

    def evidence(self) -> list[str]:
        return [f"{self.folder}/evidence/{name}" for _, name in self._numbered()]

    def start(self, objective: str, criteria: Sequence[str], plan: Sequence[str]) -> str | None:
        objective = storable(objective, "objective")
        lines = [_HEADING, "", objective]
        for title, field, items in (("Success criteria", "successCriteria", criteria), ("Plan", "plan", plan)):
            if items:
                lines += ["", f"## {title}", "", *(f"- {one_line(storable(item, field))}" for item in items)]
        text = "\n".join(lines) + "\n"
        if len(text) > _MAX_CONTEXT_CHARACTERS:
            message = f"The context would pass {_MAX_CONTEXT_CHARACTERS:,} characters. Shorten the lists."
            raise Refusal("too_large", message)
        with self._call.workspace.commit_lock.held(self._call.check_cancelled):
            path = f"{self.folder}/context.md"
            earlier = read_own(self._call, path)
            kept = self._add(f"Started: {objective}", "earlier-context", earlier and earlier.data)
            write_own(self._call, path, text.encode(), earlier)
        note_effect(self._call, _TOOL)
        return kept

    def record(self, text: str, evidence: str | None) -> str | None:
        text = storable(text, "text")
        if evidence is not None:
            storable(evidence, "evidence", _MAX_EVIDENCE_CHARACTERS)
        with self._call.workspace.commit_lock.held(self._call.check_cancelled):
            if self.context() is None:
                raise Refusal("not_found", "This session has no harness yet. Call start with an `objective` first.")
            kept = self._add(text, "note", None if evidence is None else evidence.encode())
        note_effect(self._call, _TOOL)
        return kept

    def test(self, receipts: Receipts, name: str) -> tuple[Receipt, str | None]:
        check = receipts.check_named(name)
        check.require_trust()
        # If the ledger is damaged, say so before a long run.
        self.latest()
        terminal = Terminal(self._call.safe_environment)
        receipt = receipts.run(self._call, check, terminal.run)
        pane = f"$ {check.definition}\n{receipt.summary}\n\n{terminal.pane}\n".encode(errors="replace")
        with self._call.workspace.commit_lock.held(self._call.check_cancelled):
            kept = self._add(f"In tmux, {receipt.summary}", name, pane)
        if receipt.passed:
            note_effect(self._call, _TOOL)
        return receipt, kept

    def _add(self, entry: str, label: str, evidence: bytes | None) -> str | None:
        """One more line in the ledger, which people may have saved in their own way."""
        file, ledger = self._load("ledger.md")
        number = max((number for number, _ in self._numbered()), default=0) + 1
        name = f"evidence/{number:03}-{re.sub('[^A-Za-z0-9_]+', '-', label)[:40]}.txt"
        line = f"- {timestamp(time.time())} {one_line(entry)}"
        if evidence is not None:
            line += f" ({name})"
        found = LINE_END.search(ledger.text)
        ending = found[0] if found else "\n"
        earlier = ledger.text if ledger.has_final_newline else ledger.text + ending
        longer = ledger.with_text(f"{earlier}{line}{ending}")
        if evidence is not None:
            write_own(self._call, f"{self.folder}/{name}", evidence, None)
        write_own(self._call, f"{self.folder}/ledger.md", longer.data, file)
        return None if evidence is None else f"{self.folder}/{name}"

    def _load(self, name: str) -> tuple[DiskFile | None, Document]:
        file = read_own(self._call, f"{self.folder}/{name}")
        try:
            return file, Document(file.data if file else b"")
        except Refusal as refusal:
            message = f"{self._name(name)} is not text: {refusal.message}. It was left as it is. Move it away."
            raise Refusal("malformed", message) from None

    def _name(self, name: str) -> str:
        return self._call.paths.name(f"{self.folder}/{name}")

    def _numbered(self) -> list[tuple[int, str]]:
        try:
            names = os.listdir(os.path.join(self._call.workspace.root, self.folder, "evidence"))
        except OSError:
            return []
        return sorted((int(found[1]), name) for name in names if (found := _EVIDENCE.fullmatch(name)))
