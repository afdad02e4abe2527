"""What each of an agent's hooks adds to a use of a tool, from the start of its process to its end."""

import json
import os
import tempfile
from contextlib import closing

from editing import source, spread, timed
from support.client import PILLION
from support.project import Project
from support.servers import switch_on

RUNS = 40
COMMAND = "cd src && pytest -q | tail -n"


def run() -> str:
    with tempfile.TemporaryDirectory() as scratch, closing(Project(scratch)) as project:
        project.write({"lib.py": source(2000), "notes.md": "one\n"})
        switch_on(project, os.path.dirname(PILLION))
        project.env |= {"CLAUDE_PROJECT_DIR": str(project.root), "CLAUDE_CONFIG_DIR": scratch}
        editor = project.editor(plugin=True)
        editor.open("notes.md")
        editor.type("notes.md", "one", "two")
        project.client().call("lsp", path="lib.py")

        def answer_to(event: str, tool: str = "", **arguments: object) -> str:
            fields = {"hook_event_name": event, "session_id": "one", "cwd": str(project.root), "tool_name": tool}
            given = json.dumps(fields | {"tool_input": arguments, "tool_use_id": "call", "prompt": "Go on."})
            return project.run("hook", "claude-code", input=given).stdout

        def hook(event: str, tool: str = "", **arguments: object) -> float:
            answers: list[str] = []
            spent = timed(lambda: answers.append(answer_to(event, tool, **arguments)))
            assert "systemMessage" not in answers[0], answers
            return spent

        times: dict[str, list[float]] = {}
        for number in range(RUNS):
            found = {"A prompt, with gates off": hook("UserPromptSubmit")}
            found["Before a call of Pillion's tools"] = hook("PreToolUse", "mcp__pillion__grep", pattern="a")
            found["Before a read, with gates off"] = hook("PreToolUse", "Read", file_path="notes.md")
            found["Before a shell command, with gates off"] = hook("PreToolUse", "Bash", command=f"{COMMAND} 5")
            found["After a read of a file with unsaved text"] = hook("PostToolUse", "Read", file_path="notes.md")
            found["After a shell command"] = hook("PostToolUse", "Bash", command="ls")
            found["Before an edit"] = hook("PreToolUse", "Edit", file_path="lib.py")
            project.write({"lib.py": source(2000).replace("result = 0", f"result = {number + 1}", 1)})
            found["After it, in 2,000 lines under ty"] = hook("PostToolUse", "Edit", file_path="lib.py")
            found["A stop, with gates off"] = hook("Stop")
            for name, spent in found.items():
                times.setdefault(name, []).append(spent)
        project.write({"pillion.toml": "[gates]\nenabled = true\n"})
        hook("UserPromptSubmit")
        assert '"ask"' in answer_to("PreToolUse", "Bash", command="git push")
        times["Before a read, with gates on"] = [hook("PreToolUse", "Read", file_path="notes.md") for _ in range(RUNS)]
        times["Before a shell command, with gates on"] = [
            hook("PreToolUse", "Bash", command=f"{COMMAND} {number}") for number in range(RUNS)
        ]
    rows = (f"| {name} | {spread(each)} | 100 |" for name, each in times.items())
    return "\n".join(
        ["| Claude Code's hook | Median, ms | 10th to 90th percentile | Target, ms |\n|---|---|---|---|", *rows]
    )


if __name__ == "__main__":
    print(run())
