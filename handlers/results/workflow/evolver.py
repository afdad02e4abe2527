"""The results of evolver."""

from typing import Annotated, TypedDict

from ..common import Result

Traits = Annotated[dict[str, float], "The value of each trait."]
Digest = Annotated[str, "The advice for a new session. It may be empty."]
Corrupt = Annotated[int, "How many lines of the history were skipped."]


class EnabledResult(Result):
    """For enable."""

    enabled: Annotated[bool, "Whether the evolver is on."]


class StrategyFields(TypedDict):
    """The strategy that the advice follows."""

    strategy: Annotated[str, "The strategy in effect."]
    reason: Annotated[str, "Why that one."]
    weights: Annotated[dict[str, float], "What it gives weight to."]


class RecurringErrorFields(TypedDict):
    """An error that keeps coming."""

    errsig: Annotated[str, "Its signature, a hash."]
    count: Annotated[int, "In how many sessions."]


class CandidateFields(RecurringErrorFields):
    """A recurring error that could become a skill."""

    id: Annotated[str, "For promote."]


class AnalysisFields(StrategyFields):
    """What the recorded sessions suggest."""

    personality: Traits
    candidates: Annotated[list[CandidateFields], "What could become a skill."]
    recurring: Annotated[list[RecurringErrorFields], "The errors that keep coming."]
    analyzed: Annotated[int, "How many sessions were looked at."]
    corrupt: Corrupt
    digest: Digest


class AnalysisResult(EnabledResult, AnalysisFields):
    """For run."""


class WeekFields(TypedDict):
    """One week in this workspace."""

    monday: Annotated[str, "The date of its first day."]
    calls: Annotated[int, "Of tools."]
    verdicts: Annotated[dict[str, int], "Counts, by verdict."]
    refusals: Annotated[dict[str, int], "Counts, by reason."]


class EvolverStatusResult(AnalysisResult):
    """For status."""

    weeks: Annotated[list[WeekFields], "The oldest first."]


class ImportResult(AnalysisResult):
    """For import."""

    imported: Annotated[int, "How many sessions were new."]


class DigestResult(EnabledResult):
    """For show-digest and disable, and for run and enable while the evolver stays off."""

    digest: Digest


class RecordedSessionFields(TypedDict):
    """A session that has ended, as its line in the history has it."""

    v: Annotated[int, "The line's format."]
    timestamp: Annotated[str, "When it ended."]
    session_id: Annotated[str, "A hash."]
    cwd: Annotated[str, "Its workspace."]
    session_file: Annotated[str | None, "The agent's own record of it."]
    duration_ms: Annotated[int, "How long it took."]
    tool_calls: Annotated[int, "How many calls it made."]
    tool_errors: Annotated[int, "How many of them failed."]
    edits: Annotated[int, "How many changes it made."]
    long_bash: Annotated[int, "How many shell commands took a minute or more."]
    signals: Annotated[list[str], "What stands out, such as `edit_churn:high`."]
    outcome: Annotated[str, "Such as `pass`, `partial` or `crash`."]
    summary: Annotated[str, "The figures in words."]


class TailResult(EnabledResult):
    """For tail."""

    sessions: Annotated[list[RecordedSessionFields], "The latest sessions."]
    corrupt: Corrupt


class PromoteResult(EnabledResult):
    """For promote."""

    path: Annotated[str, "The draft of the skill."]


class PersonalityResult(EnabledResult):
    """For personality."""

    personality: Traits


class StrategyResult(EnabledResult, StrategyFields):
    """For strategy."""


EvolverResult = (
    EvolverStatusResult
    | DigestResult
    | AnalysisResult
    | TailResult
    | PromoteResult
    | PersonalityResult
    | StrategyResult
    | ImportResult
    | EnabledResult
)
