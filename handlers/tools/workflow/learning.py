"""Quests and the evolver."""

from typing import Literal

from ..tool import Params, Tool, param, params


@params
class QuestsParams(Params):
    """The params of `quests`."""

    action: Literal["status", "start", "hint", "stop", "validate"] = param("What to do.", default="status")
    id: str | None = param("For start and validate, a pack's name or folder. For hint, a quest.", default=None)
    reset: bool = param("For start: forget the pack's progress.", default=False)
    client_version: str | None = param(
        "Quests pause unless this is the server's version.", default=None, for_clients=True
    )


@params
class EvolverParams(Params):
    """The params of `evolver`."""

    action: Literal[
        "status", "show-digest", "run", "tail", "promote", "personality", "strategy", "import", "disable", "enable"
    ] = param("What to do.", default="status")
    argument: str | None = param(
        "For tail, how many sessions; promote, a candidate; personality, `reset`; strategy, a name or `auto`; "
        "import, pi-evolver's events.jsonl.",
        default=None,
    )


TOOLS = (
    Tool(
        "quests",
        QuestsParams,
        "Show, start or stop the person's quests, which teach Pillion or this repository. They complete by themselves.",
        "workflow.learning.quests:quests",
        example="pillion quests start",
        group="learning",
        changes_state=True,
        read_only_actions=("status", "hint", "validate"),
        ordered=False,
        is_logged=False,
        positional=("action",),
        takes={"status": "", "start": "ID? reset?", "hint": "ID?", "stop": "", "validate": "ID?"},
    ),
    Tool(
        "evolver",
        EvolverParams,
        "Show what earlier sessions suggest, from their metadata alone, and steer that advice.",
        "workflow.learning.evolver:evolver",
        example="pillion evolver status",
        group="client",
        changes_state=True,
        ordered=False,
        for_models=False,
        is_logged=False,
        positional=("action",),
        takes={
            **dict.fromkeys(("status", "show-digest", "run", "disable", "enable"), ""),
            **dict.fromkeys(("tail", "promote", "personality", "strategy", "import"), "ARGUMENT?"),
        },
    ),
)
