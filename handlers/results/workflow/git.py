"""The result of git."""

from typing import Annotated

from ..common import Result


class GitResult(Result):
    """Some rows of git's answer, in the text."""

    nextOffset: Annotated[int | None, "The `offset` of the rest, if there is more."]
