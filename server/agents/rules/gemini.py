"""The files that Gemini CLI's own tools do not read."""

import os
import re

from ....base.patterns.globs import anchored_glob, escaped_glob
from ....base.vcs.roots import find_root
from ..callers import RulesFields
from .texts import text_of

_TEMPLATES = "example", "sample", "template", "dist"
_SECRETS = "**/.env", "**/.env.*", *(f"!**/.env.{each}" for each in _TEMPLATES), "**/gha-creds-*.json"
# They hold no secret, and language servers lead there.
_LIBRARIES = "!**/node_modules", "!**/site-packages"
_READS_IGNORED = re.compile(r'(?m)^[^/\n]*"respectGitIgnore"\s*:\s*false')


def rules_of_folder(folder: str) -> list[RulesFields]:
    root, own = find_root(folder), os.path.join(folder, ".geminiignore")
    outside = [escaped_glob(root), f"!{escaped_glob(folder)}"] if folder != root else []
    rules: list[RulesFields] = [
        {"source": "Gemini CLI, which reads no `.env` file", "hidden": list(_SECRETS), "readOnly": []},
        {"source": "Gemini CLI, which keeps to its folder", "hidden": outside, "readOnly": []},
        {"source": own, "hidden": _globs_in(own), "readOnly": ["**/.geminiignore"]},
    ]
    places = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), folder
    if not any(_READS_IGNORED.search(text_of(os.path.join(each, ".gemini/settings.json"))) for each in places):
        ignored = [glob for each in dict.fromkeys((root, folder)) for glob in _globs_in(f"{each}/.gitignore")]
        rules.append({"source": "Gemini CLI's `respectGitIgnore`", "hidden": [*ignored, *_LIBRARIES], "readOnly": []})
    return rules


def _globs_in(ignore_file: str) -> list[str]:
    lines = (line.strip() for line in text_of(ignore_file).split("\n") if not line.startswith("#"))
    return [anchored_glob(line, os.path.dirname(ignore_file)) for line in lines if line.strip("!/")]
