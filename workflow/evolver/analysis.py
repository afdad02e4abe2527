"""From past sessions to a strategy, moves of the traits, candidates for skills and the digest. No I/O."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from ...base.wording import listed
from .record import Record

WINDOW = 500
RECENT = 32
_SATURATION_WINDOW, _SATURATED = 8, 4
_STREAK = 3
_EARLY = 5
_RECURRING, _PROMOTABLE = 3, 4
_FAILURES = ("crash", "partial")
# The signals that mean trouble, by their beginnings, as the digest words them. The rest only describe a session.
_TROUBLES = {
    "errsig:": "the same error",
    "tool_error_rate:high": "a high share of failed calls",
    "edit_churn:high": "heavy editing",
    "long_bash_commands": "waiting on slow commands",
    "crashed": "a crash",
}
# The others only say to work as usual, which is not worth a place in every prompt.
_ADVISING = ("innovate", "harden")
_BY_HAND = "set by hand"

DEFAULT_TRAITS = {"rigor": 0.70, "creativity": 0.35, "verbosity": 0.25, "risk_tolerance": 0.40, "obedience": 0.85}
_MIN_TRAIT, _MAX_TRAIT = 0.10, 0.90
_HALF_LIFE = 20
_INTENTS = ("repair", "optimize", "innovate", "explore")


class Strategy(NamedTuple):
    """How effort is shared among `_INTENTS`, and the advice that goes with that."""

    percentages: tuple[int, int, int, int]
    advice: str


STRATEGIES = {
    "balanced": Strategy((20, 20, 50, 10), "Work as usual."),
    "innovate": Strategy((5, 10, 80, 5), "What was tried keeps failing, so try another approach."),
    "steady-state": Strategy((55, 25, 5, 15), "Keep what exists working, and make up no work."),
    "harden": Strategy((40, 35, 20, 5), "Remove the cause of what keeps coming back before adding more."),
    "early-stabilize": Strategy((60, 22, 15, 3), "Mend what is broken before trying anything new."),
    "repair-only": Strategy((80, 18, 0, 2), "Make repairs, and add nothing."),
}


class SkillCandidate(NamedTuple):
    """An error that recurs often enough to deserve a skill."""

    id: str
    errsig: str
    sessions: int


class Analysis:
    """The patterns in past sessions, and the strategy that follows from them.

    `records` are the last `WINDOW`, oldest first. `chosen` is a strategy that was set by hand.
    """

    def __init__(self, records: Sequence[Record], chosen: str | None) -> None:
        self.records = records
        # A short session says nothing of how the work goes. Only its errors count, towards a skill.
        self.telling = [record for record in records if "short_session" not in record.signals]
        self.outcomes = Counter(record.outcome for record in self.telling[-RECENT:])
        frequent = _signals(self.telling[-_SATURATION_WINDOW:], _SATURATED)
        troubles = (words for signal in frequent for start, words in _TROUBLES.items() if signal.startswith(start))
        self.saturated = list(dict.fromkeys(troubles))
        signals = _signals(records[-RECENT:], _RECURRING)
        self.recurring = {signal: count for signal, count in signals.items() if signal.startswith("errsig:")}
        self.candidates = [
            SkillCandidate(errsig.replace("errsig:", "promote_"), errsig, count)
            for errsig, count in self.recurring.items()
            if count >= _PROMOTABLE
        ]
        self._failures, self._empties = self._trailing(_FAILURES), self._trailing(("empty",))
        self.strategy, self.reason = (chosen, _BY_HAND) if chosen else self._suggestion()

    @property
    def weights(self) -> dict[str, float]:
        return {name: share / 100 for name, share in zip(_INTENTS, STRATEGIES[self.strategy].percentages, strict=True)}

    def moved(self, traits: Mapping[str, float], new_sessions: int) -> dict[str, float]:
        nudges, kept = self._nudges(), 0.5 ** (new_sessions / _HALF_LIFE)
        return {
            name: bounded(traits[name] + nudges[name] if name in nudges else default + (traits[name] - default) * kept)
            for name, default in DEFAULT_TRAITS.items()
        }

    def digest(self, traits: Mapping[str, float]) -> str:
        """For a model's prompt. It is empty unless there is something to advise."""
        if self.strategy not in _ADVISING and self.reason != _BY_HAND:
            return ""
        heading = "Advice from the metadata of earlier sessions. The person's instructions come first."
        return "\n".join([heading, *self.summary(traits)])

    def summary(self, traits: Mapping[str, float]) -> list[str]:
        lists = {
            f"Outcomes of the last {self.outcomes.total()}": [f"{name} {n}" for name, n in self.outcomes.most_common()],
            f"In {_SATURATED} or more of the last {_SATURATION_WINDOW}": self.saturated,
            "Recurring errors": [f"{errsig} in {count} sessions" for errsig, count in self.recurring.items()],
            "A person can make skills of these with `pillion evolver promote`": [each.id for each in self.candidates],
        }
        return [
            f"Strategy: {self.strategy} ({self.reason}). {STRATEGIES[self.strategy].advice}",
            f"Effort: {', '.join(f'{name} {share:.0%}' for name, share in self.weights.items())}.",
            f"Traits, from 0 to 1: {described(traits)}.",
            *(f"{title}: {listed(items)}." for title, items in lists.items() if items),
        ]

    def _suggestion(self) -> tuple[str, str]:
        if not self.telling:
            return "balanced", "only short sessions so far" if self.records else "no sessions yet"
        if self._failures >= _STREAK:
            return "innovate", f"the last {self._failures} sessions failed"
        if self._empties >= _STREAK:
            return "steady-state", f"the last {self._empties} sessions were empty"
        if self.saturated:
            return "harden", f"{self.saturated[0]} keeps coming back"
        if len(self.telling) <= _EARLY:
            return "early-stabilize", "few sessions so far"
        return "balanced", "no strong pattern"

    def _nudges(self) -> dict[str, float]:
        total = self.outcomes.total()
        if self._failures >= _STREAK or 2 * sum(self.outcomes[name] for name in _FAILURES) >= total:
            return {"rigor": 0.05, "creativity": -0.05, "risk_tolerance": -0.05}
        if self._empties >= _STREAK or 5 * self.outcomes["empty"] >= 2 * total:
            return {"creativity": 0.05, "risk_tolerance": 0.05, "verbosity": -0.025}
        return {"rigor": 0.025, "creativity": -0.025} if self.saturated else {}

    def _trailing(self, outcomes: Collection[str]) -> int:
        return len(list(takewhile(lambda record: record.outcome in outcomes, reversed(self.telling))))


def bounded(trait: float) -> float:
    return round(min(_MAX_TRAIT, max(_MIN_TRAIT, trait)), 6)


def described(traits: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.3g}" for name, value in traits.items())


def _signals(records: Sequence[Record], min_count: int) -> dict[str, int]:
    """In first-seen order."""
    counts = Counter(signal for record in records for signal in record.signals)
    return {signal: count for signal, count in counts.items() if count >= min_count}
