"""The results of mode, briefing and answer."""

from typing import Annotated, NotRequired, TypedDict

from ..common import Result
from .memory import SessionTodosFields


class ModeFields(TypedDict):
    """A mode that can be chosen."""

    name: Annotated[str, "Its name."]
    description: Annotated[str, "What it is for."]
    path: Annotated[str | None, "The file of a custom mode."]


class ModeResult(Result):
    """The session's working mode."""

    mode: Annotated[str, "The mode in effect."]
    base: Annotated[str, "The one that was set."]
    overlay: Annotated[str | None, "The one that lies on it, for the task or for one prompt."]
    intensity: Annotated[str, "As the param `intensity` names it."]
    policy: Annotated[str, "What an agent should do in it."]
    modes: NotRequired[Annotated[list[ModeFields], "For list."]]


class AnswerResult(Result):
    """Whether a final answer has what its mode needs. If not, `text` is the request to rewrite it."""

    lacks: Annotated[list[str], "What is missing or unsupported. It is empty after one request in a turn."]
    tools: Annotated[list[str], "The tools that the rewrite may need."]


class SectionsFields(TypedDict):
    """The texts to add to a prompt. Each may be empty."""

    policy: Annotated[str, "The mode's policy."]
    language: Annotated[str, "The language to reply in, if the settings name one."]
    todos: Annotated[str, "The unfinished todos."]
    ledger: Annotated[str, "The session's ledger."]
    memories: Annotated[str, "The saved facts."]


class BriefingResult(Result, SessionTodosFields):
    """What a client adds to a prompt."""

    sections: Annotated[SectionsFields, "The texts, one by one."]
    mode: Annotated[str, "The mode in effect."]
    base: Annotated[str, "The one that the person chose."]
    intensity: Annotated[str, "Its intensity."]
