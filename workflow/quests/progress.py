"""How far each pack has come, as a pure fold of the log, and what follows from that."""

from typing import Literal

from ...workspace.state.events import Event, Fold, State
from .pack import Level, Pack, Quest

_MAX_PACKS = 32


def _step(state: State, event: Event) -> None:
    data = event.data
    runs: dict[str, State] = state.setdefault("runs", {})
    if event.name == "quests_switched":
        state |= {"mode": data["mode"], "pack": data["pack"], "cause": data.get("cause")}
        earlier = runs.pop(data["pack"], None)
        fresh: State = {"since": event.id, "done": {}, "levels": {}, "unlocked": {}}
        runs[data["pack"]] = fresh if earlier is None or data.get("reset") else earlier
        if len(runs) > _MAX_PACKS:
            del runs[next(iter(runs))]
    elif run := runs.get(data["pack"]):
        if event.name == "quest_completed":
            run["done"].setdefault(data["id"], data["xp"])
        elif event.name == "level_completed":
            run["levels"][data["id"]] = True
        else:
            run["unlocked"][data["tool"]] = True


PROGRESS = Fold("quests", ("quests_switched", "quest_completed", "level_completed", "tool_unlocked"), _step)


class PackProgress:
    """How far one pack has come. `run` is the fold's state for the pack."""

    def __init__(self, name: str, pack: Pack, run: State) -> None:
        self.name = name
        self.pack = pack
        # Events after this id count, so that nothing has to be done twice for being done early.
        self.since: int = run["since"]
        # The XP of each quest, as it was when that was completed.
        self.done: dict[str, int] = run["done"]
        self.unlocked: list[str] = list(run["unlocked"])
        self._logged_levels: dict[str, bool] = run["levels"]
        waiting = {quest.level for quest in pack.quests if quest.required and quest.id not in self.done}
        # A level stays complete when the pack later adds a quest to it.
        waiting -= self._logged_levels.keys()
        place = next((place for place, level in enumerate(pack.levels) if level.id in waiting), len(pack.levels))
        self.complete_levels, self.open_levels = pack.levels[:place], pack.levels[: place + 1]

    @property
    def xp(self) -> int:
        return sum(self.done.values())

    @property
    def total_xp(self) -> int:
        return self.xp + sum(quest.xp for quest in self.pack.quests if quest.id not in self.done)

    @property
    def is_finished(self) -> bool:
        return self.complete_levels == self.pack.levels

    @property
    def active(self) -> list[Quest]:
        """Required ones first."""
        active = (quest for quest in self.pack.quests if self.state_of(quest) == "active")
        return sorted(active, key=lambda quest: not quest.required)

    @property
    def unlogged_levels(self) -> list[Level]:
        return [level for level in self.complete_levels if level.id not in self._logged_levels]

    @property
    def unlogged_unlocks(self) -> list[str]:
        earned = [*(quest for quest in self.pack.quests if quest.id in self.done), *self.complete_levels]
        return list(dict.fromkeys(tool for each in earned for tool in each.unlocks if tool not in self.unlocked))

    def state_of(self, quest: Quest) -> Literal["done", "active", "locked"]:
        if quest.id in self.done:
            return "done"
        is_open = any(level.id == quest.level for level in self.open_levels)
        return "active" if is_open and all(each in self.done for each in quest.prereqs) else "locked"
