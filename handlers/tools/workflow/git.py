"""The repository's history, for an agent that has no shell."""

from typing import Literal

from ..tool import Params, Tool, param, params


@params
class GitParams(Params):
    """The params of `git`."""

    action: Literal["log", "show", "diff", "blame"] = param(
        "`show` gives a commit's message and changes. `diff` compares the saved files with a commit.", default="log"
    )
    path: str | None = param("Only this file or folder. blame needs a file.", default=None)
    revision: str | None = param("A commit, branch or tag. log and diff also take A..B and A...B.", default=None)
    offset: int = param("The first row to show: for log a commit, and for blame a line.", default=1, minimum=1)
    limit: int | None = param("Most rows. For log, 30 unless given.", default=None, minimum=1)


TOOLS = (
    Tool(
        "git",
        GitParams,
        "Read the repository's git log, a commit, a diff or a file's blame. It changes nothing.",
        "workflow.lanes.git:git",
        example="pillion git blame src/app.py --offset 40 --limit 10",
        group="git",
        ordered=False,
        positional=("action",),
        takes={
            "log": "PATH? revision?",
            "show": "REVISION? path?",
            "diff": "PATH? revision?",
            "blame": "PATH revision?",
        },
    ),
)
