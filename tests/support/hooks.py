"""An agent as its hooks know it."""

import json
import secrets


class Hooks:
    def __init__(self, project, agent="claude-code"):
        self._project, self._agent, self._id = project, agent, secrets.token_hex(8)
        project.env = {name: value for name, value in project.env.items() if not name.startswith("CLAUDE")}
        project.env |= {"TMPDIR": str(project.home.parent), "CLAUDE_CONFIG_DIR": str(project.home / "claude")}

    def send(self, event, tool=None, **fields):
        given = {"hook_event_name": event, "session_id": self._id, "cwd": str(self._project.root), "tool_name": tool}
        done = self._project.run("hook", self._agent, input=json.dumps(given | fields))
        assert (done.returncode, done.stderr) == (0, "")
        answer = json.loads(done.stdout or "{}")
        return answer | answer.get("hookSpecificOutput", {})

    def on_file(self, event, tool, path, **fields):
        return self.send(event, tool, tool_input={"file_path": str(self._project.root / path)}, **fields)
