"""How prompts have fared."""

from typing import Literal

from ..tool import Params, Tool, param, params


@params
class DogfoodParams(Params):
    """The params of `dogfood`."""

    action: Literal["status", "weekly", "report", "queue", "explain", "record"] = param(
        "`weekly` sums up the latest week, and `report` every week. `record` is how a client tells of a prompt.",
        default="status",
    )
    id: int | None = param("For explain: a case's number.", default=None, minimum=1)
    prompt: str | None = param("For record. Only a salted hash of it is kept.", default=None)
    steering: bool = param("For record: it was typed to steer the work on the last prompt.", default=False)


TOOLS = (
    Tool(
        "dogfood",
        DogfoodParams,
        "Show how often prompts passed at once, passed with help, or never passed. No prompt's text is kept.",
        "workflow.learning.dogfood:dogfood",
        example="pillion dogfood weekly",
        group="client",
        changes_state=True,
        read_only_actions=("status", "weekly", "report", "queue", "explain"),
        for_models=False,
        is_logged=False,
        positional=("action",),
        takes={
            **dict.fromkeys(("status", "weekly", "report", "queue"), ""),
            "explain": "ID",
            "record": "PROMPT steering?",
        },
    ),
)
