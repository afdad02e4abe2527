"""What the evolver does to its files. By itself it changes nothing but five numbers."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...base.errors import InvalidParams, Refusal
from ...base.file_names import escaped
from ...base.system.whole_files import create_whole
from .analysis import DEFAULT_TRAITS, RECENT, STRATEGIES, WINDOW, Analysis, SkillCandidate
from .files import DIGEST, DISABLED, EVENTS, STRATEGY, EvolverFiles, History, Personality, lines_of
from .record import Record

OFF_SWITCH = "PI_EVOLVER_DISABLED"
_EXAMPLES = 5
_SKILL = """\
---
name: {name}
description: A draft for the recurring error {errsig}. Replace this with when the skill applies.
disable-model-invocation: true
---

# {id}

This error was in {sessions} recent sessions. Only its signature was kept, so look for its text in the
sessions below. Fill in the three sections, then remove `disable-model-invocation` above.

## When it happens

## What to do

## How to know that it worked

## Examples

{examples}
"""


class EvolverReport(NamedTuple):
    """The analysis, the current traits, and the number of corrupt lines that were skipped."""

    analysis: Analysis
    traits: dict[str, float]
    corrupt: int

    @property
    def digest(self) -> str:
        return self.analysis.digest(self.traits)


def is_switched_off(environment: Mapping[str, str]) -> bool:
    """A client's environment, as the daemon's own is only that of whoever happened to start it."""
    return environment.get(OFF_SWITCH) == "1"


class Evolver:
    """Records ended sessions, and keeps the traits and the digest up to date."""

    def __init__(self) -> None:
        self.files = EvolverFiles()

    @property
    def is_disabled(self) -> bool:
        return self.files.has(DISABLED)

    def report(self) -> EvolverReport:
        return self._report(self.files.personality().traits)

    def run(self) -> EvolverReport:
        with self.files.changing():
            return self._run()

    def record(self, records: Sequence[Record]) -> None:
        with self.files.changing():
            # A server may have been killed after it wrote a line, and before it noted that.
            known = {record.key for record in self.files.history(WINDOW).records}
            for record in records:
                if record.key not in known:
                    self.files.append(EVENTS, [json.dumps(record.fields)])
                    self.files.log(f"recorded session {record.session_id}: {record.outcome}")
            self._run()

    def import_from(self, path: str) -> tuple[int, History]:
        """How many of the file's sessions were new, and all that it has."""
        if (lines := lines_of(path)) is None:
            raise Refusal("not_found", f"There is no {escaped(path)}. Name pi-evolver's events.jsonl.")
        if not (found := History.of(lines)).records:
            raise Refusal("malformed", f"{escaped(path)} has no line in the format of pi-evolver's events.jsonl.")
        with self.files.changing():
            known = {record.key: record for record in self.files.history(None).records}
            new = {record.key: record for record in found.records if record.key not in known}
            if new:
                merged = sorted((known | new).values(), key=lambda record: record.timestamp)
                self.files.write(EVENTS, (json.dumps(record.fields) for record in merged))
                self.files.log(f"imported sessions: {len(new)}; corrupt lines skipped: {found.corrupt}")
                self._run()
        return len(new), found

    def promote(self, candidate_id: str, user_home: str) -> str:
        """Gives the new skill's path."""
        analysis = self.report().analysis
        candidates = {each.id: each for each in analysis.candidates}
        if candidate_id not in candidates:
            known = f"The candidates are: {', '.join(candidates)}." if candidates else "No error recurs often enough."
            raise Refusal("not_found", f"There is no candidate {candidate_id!r}. {known}")
        path = os.path.join(user_home, ".agents", "skills", candidate_id, "SKILL.md")
        with self.files.changing():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            try:
                skill = _skill(candidates[candidate_id], analysis.records)
                create_whole(path, skill.encode(errors="backslashreplace"), None)
            except FileExistsError:
                raise Refusal("conflict", f"{path} exists, and was left as it is.") from None
            self.files.log(f"promoted {candidate_id}")
        return path

    def reset_personality(self) -> None:
        with self.files.changing():
            seen = [record.key for record in self.files.history(WINDOW).records]
            self._move(self.files.personality().traits, Personality(dict(DEFAULT_TRAITS), seen), "reset by hand")
            self._write_digest(self.report())

    def choose(self, strategy: str) -> None:
        if strategy not in (*STRATEGIES, "auto"):
            raise InvalidParams(f"`argument` must be auto or one of {', '.join(STRATEGIES)}, not {strategy!r}")
        with self.files.changing():
            self.files.write(STRATEGY, [strategy])
            self.files.log(f"strategy set to {strategy}")
            self._write_digest(self.report())

    def switch(self, *, on: bool) -> None:
        with self.files.changing():
            if on:
                self.files.remove(DISABLED)
            else:
                self.files.write(DISABLED, [])
            self.files.log("enabled" if on else "disabled")

    def _report(self, traits: dict[str, float]) -> EvolverReport:
        records, corrupt = self.files.history(WINDOW)
        chosen = next((name for name in self.files.lines(STRATEGY) if name in STRATEGIES), None)
        return EvolverReport(Analysis(records, chosen), traits, corrupt)

    def _run(self) -> EvolverReport:
        personality = self.files.personality()
        report, seen = self._report(personality.traits), set(personality.seen)
        keys = [record.key for record in report.analysis.records]
        # Old lines come into the window when others are deleted, and are no news.
        telling = [record.key for record in report.analysis.telling]
        if not seen.issuperset(telling[-RECENT:]):
            traits = report.analysis.moved(report.traits, len(set(telling) - seen))
            self._move(report.traits, Personality(traits, keys), f"strategy {report.analysis.strategy}")
            report = report._replace(traits=traits)
        self._write_digest(report)
        return report

    def _move(self, old: Mapping[str, float], personality: Personality, why: str) -> None:
        new = personality.traits
        self.files.keep(personality)
        if moves := [f"{name} {old[name]:g} -> {new[name]:g}" for name in new if new[name] != old[name]]:
            self.files.log(f"personality: {', '.join(moves)} ({why})")

    def _write_digest(self, report: EvolverReport) -> None:
        self.files.write(DIGEST, report.digest.splitlines())


def _skill(candidate: SkillCandidate, records: Sequence[Record]) -> str:
    examples = [
        escaped(f"- {each.timestamp}, {each.outcome}: {each.summary} ({each.session_file or each.cwd})")
        for each in records
        if candidate.errsig in each.signals
    ]
    # The name of a skill may have no underscore.
    name = candidate.id.replace("_", "-")
    return _SKILL.format(**candidate._asdict(), name=name, examples="\n".join(examples[-_EXAMPLES:]))
