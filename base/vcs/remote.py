"""Asking a remote git repository for a revision."""

import os
import re
from collections.abc import Callable, Mapping

from ..errors import Refusal
from ..system.processes.commands import run_command
from ..wording import one_line

_SECONDS = 30
GIT_SCHEMES = ("ssh", "git", "file")
WEB_SCHEMES = ("https", "http")
_ADVERTISED = re.compile(r"^([0-9a-f]{40,64})\t(\S+)$", re.MULTILINE)
# These would bring in the config of a repository, which may name commands.
_LOCAL_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CONFIG")


def revision_at(url: str, ref: str, client: Mapping[str, str], check_cancelled: Callable[[], None]) -> str:
    inherited = {name: value for name, value in client.items() if name not in _LOCAL_VARIABLES}
    environment = inherited | {
        "GIT_DIR": os.devnull,
        "GIT_ALLOW_PROTOCOL": ":".join(GIT_SCHEMES + WEB_SCHEMES),
        # Nobody is there to answer a question.
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ASKPASS": "",
        "SSH_ASKPASS_REQUIRE": "never",
    }
    run = run_command(["git", "ls-remote", "--", url, ref], "/", environment, _SECONDS, check_cancelled)
    if run.exit_code != 0:
        first_line = run.output.strip().partition("\n")[0]
        cause = run.problem or f"failed: {one_line(first_line, 300)}"
        raise Refusal("io", f"`git ls-remote` {cause}")
    # Git matches a pattern against the ends of names, so `main` also brings `refs/heads/old/main`.
    revisions = {name: revision for revision, name in _ADVERTISED.findall(run.output)}
    for name in (ref, f"refs/heads/{ref}", f"refs/tags/{ref}"):
        if name in revisions:
            return revisions[name]
    raise Refusal("not_found", f"the repository has no {ref}")
