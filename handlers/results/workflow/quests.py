"""The results of quests."""

from typing import Annotated, Literal, TypedDict

from ..common import Result


class PacksFields(TypedDict):
    """Whether quests are running, and from which pack."""

    state: Annotated[Literal["on", "off", "paused"], "Whether quests are running."]
    pack: Annotated[str | None, "The pack that was started last."]
    packs: Annotated[list[str], "Those that can be started."]


class QuestsStateResult(Result, PacksFields):
    """For status, start and stop, while quests are off or paused."""


class LevelFields(TypedDict):
    """A level of a pack."""

    id: Annotated[str, "Its id."]
    title: Annotated[str, "Its title."]


class QuestFields(TypedDict):
    """A quest of a pack."""

    id: Annotated[str, "Its id."]
    level: Annotated[str, "Its level's id."]
    title: Annotated[str, "Its title."]
    xp: Annotated[int, "What it earns."]
    required: Annotated[bool, "False if it is optional."]
    state: Annotated[Literal["done", "active", "locked"], "How it stands."]


class NextQuestFields(TypedDict):
    """The quest to do next."""

    id: Annotated[str, "Its id."]
    title: Annotated[str, "Its title."]
    task: Annotated[str, "What to do."]


class QuestsProgressResult(QuestsStateResult):
    """For status and start, while quests are on."""

    level: Annotated[LevelFields, "The highest that is open."]
    xp: Annotated[int, "Earned so far."]
    totalXp: Annotated[int, "What the pack can earn."]
    finished: Annotated[bool, "Whether the pack is finished."]
    unlocked: Annotated[list[str], "What has been unlocked."]
    quests: Annotated[list[QuestFields], "All the pack's quests."]
    next: Annotated[NextQuestFields | None, "Null if none is active."]


class FindingFields(TypedDict):
    """How one check of a quest stands."""

    state: Annotated[Literal["pass", "fail", "pending"], "Whether it holds."]
    evidence: Annotated[str, "What shows that."]


class HintResult(Result):
    """For hint."""

    checks: Annotated[list[FindingFields], "The quest's checks."]


class ValidPacksResult(Result):
    """For validate."""

    packs: Annotated[list[str], "The packs that were found valid."]


QuestsResult = QuestsStateResult | QuestsProgressResult | HintResult | ValidPacksResult
