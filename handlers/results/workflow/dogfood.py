"""The result of dogfood."""

from typing import Annotated, Literal, NotRequired, TypedDict

from ..common import Result


class CaseFields(TypedDict):
    """One prompt, and how it fared."""

    id: Annotated[int, "Its number."]
    time: Annotated[str, "When it was given."]
    promptHash: Annotated[str, "Salted, and the same for the same prompt in this workspace."]
    mode: Annotated[str, "The mode in effect."]
    protocol: Annotated[str | None, "Null where gates are off."]
    tools: Annotated[dict[str, int], "The number of calls, by tool."]
    outcome: Annotated[Literal["clean", "assisted", "miss", "review"], "How it ended."]
    reasons: Annotated[list[str], "Why that is its outcome, and then each of its troubles."]


class CaseWeekFields(TypedDict):
    """The cases of one week."""

    monday: Annotated[str, "Its first day."]
    counts: Annotated[dict[str, int], "The number of cases, by outcome."]
    troubles: Annotated[dict[str, int], "Those that at least three cases had, with their number."]


class DogfoodResult(Result):
    """How prompts have fared."""

    enabled: Annotated[bool, "Whether the caller's prompts are recorded."]
    counts: NotRequired[Annotated[dict[str, int], "Except for record: the number of kept cases, by outcome."]]
    weeks: NotRequired[Annotated[list[CaseWeekFields], "For weekly and report. The latest comes first."]]
    cases: NotRequired[Annotated[list[CaseFields], "For explain, the one. For the others, the latest that are listed."]]
