"""What a case's facts come to: its outcome, the reason for that, and its troubles."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import Literal, NamedTuple

from ...workspace.state.events import State

Outcome = Literal["clean", "assisted", "miss", "review"]
OUTCOMES: tuple[Outcome, ...] = "clean", "assisted", "miss", "review"
# A trouble is reported once this many cases of one week have it.
RECURRING = 3
_TROUBLES = {
    "failedChecks": "the check `{}` failed",
    "errors": "a call of {} failed",
}
_REPAIRS = {
    "gate": "the gate found the work unfinished",
    "answer": "the answer had to be rewritten",
    "steering": "you steered the agent",
}
_ENDINGS = {
    "blocked": "the agent stopped as blocked",
    "deferred": "the agent deferred the work",
    "unverified": "the gate could not verify the work",
}


class Case(NamedTuple):
    """One prompt, and how it fared."""

    id: int
    time: float
    prompt_hash: str
    mode: str
    protocol: str | None
    tools: dict[str, int]
    outcome: Outcome
    reason: str
    troubles: list[str]

    @property
    def monday(self) -> date:
        day = date.fromtimestamp(self.time)
        return day - timedelta(day.weekday())


class Week(NamedTuple):
    """The cases from one Monday on, summed up."""

    monday: date
    counts: dict[Outcome, int]
    # With the number of cases that had each, the commonest first.
    troubles: list[tuple[str, int]]


def case_of(facts: State) -> Case:
    head = facts["id"], facts["time"], facts["hash"], facts["mode"], facts.get("protocol"), facts.get("tools", {})
    return Case(*head, *_outcome(facts), list(_troubles(facts)))


def counts_of(cases: Iterable[Case]) -> dict[Outcome, int]:
    counts = Counter(each.outcome for each in cases)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def weeks_of(cases: Iterable[Case]) -> list[Week]:
    """The latest first."""
    by_week: dict[date, list[Case]] = {}
    for case in cases:
        by_week.setdefault(case.monday, []).append(case)
    weeks: list[Week] = []
    for monday, its_cases in sorted(by_week.items(), reverse=True):
        troubles = Counter(trouble for case in its_cases for trouble in case.troubles).most_common()
        weeks.append(Week(monday, counts_of(its_cases), [each for each in troubles if each[1] >= RECURRING]))
    return weeks


def _outcome(facts: State) -> tuple[Outcome, str]:
    verdict, checks = facts.get("verdict"), facts.get("checks", {})
    if verdict in ("failed", "blocked", "deferred"):
        return "miss", "the gate never passed"
    if not all(checks.values()):
        return "miss", "a check failed in its last run"
    if verdict == "unverified" or not (verdict or checks):
        return "review", _ENDINGS.get(verdict or "", "neither a check nor the gate judged it")
    if facts["isChanged"]:
        return "review", "files were changed after the last verification"
    passed = "the gate passed" if verdict else "its checks passed"
    if "repairs" in facts or "failedChecks" in facts:
        return "assisted", f"{passed} with help"
    return "clean", f"{passed} at once"


def _troubles(facts: State) -> Iterator[str]:
    yield from (_REPAIRS[name] for name in facts.get("repairs", ()))
    yield from (text.format(name) for table, text in _TROUBLES.items() for name in facts.get(table, ()))
    if ending := _ENDINGS.get(facts.get("verdict", "")):
        yield ending
