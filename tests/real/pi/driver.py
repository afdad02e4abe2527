"""Real Pi in a scratch home, with the extension as `pillion setup pi` installs it, and no provider but the script."""

import itertools
import json
import os
import subprocess
import threading
from pathlib import Path

from real.pi.scripted_model import PROVIDER
from support.client import PILLION, TIMEOUT_SECONDS, wait_until

# What only Pi's interface offers, as commands; and a stand-in for extensions that shorten results.
_TEST_EXTENSION = """
export default function (pi) {
  let keptRows;
  pi.registerCommand("test-reload", { handler: (_, ctx) => ctx.reload() });
  pi.registerCommand("test-tree", { handler: async (id, ctx) => void (await ctx.navigateTree(id)) });
  pi.registerCommand("test-shorten", { handler: async (rows) => void (keptRows = Number(rows)) });
  pi.on("context", ({ messages }) => {
    const first = messages.find(({ role }) => role === "toolResult");
    if (first && keptRows) first.content[0].text = first.content[0].text.split("\\n", keptRows).join("\\n");
    return { messages };
  });
}
"""


class PiHome:
    def __init__(self, base, project, model, installed):
        self.project, self.model = project, model
        self.folder = Path(base) / "person"
        self.agent_folder = self.folder / ".pi/agent"
        self.env = {
            "HOME": str(self.folder),
            "PATH": os.pathsep.join([*map(str, installed.programs), os.defpath]),
            "LANG": "C.UTF-8",
            "PI_OFFLINE": "1",
            "PILLION_HOME": project.env["PILLION_HOME"],
            "PILLION_LSP": "off",
        }
        subprocess.run([PILLION, "setup", "pi"], env=self.env, check=True, stdout=subprocess.DEVNULL)
        (self.agent_folder / "models.json").write_text(model.models_json())
        (self.agent_folder / "extensions/test.ts").write_text(_TEST_EXTENSION)
        self.configure()
        self._started = []

    def configure(self, **settings):
        basics = {"retry": {"enabled": False}, "quietStartup": True}
        (self.agent_folder / "settings.json").write_text(json.dumps(basics | settings))

    def start(self, *flags, model="main", **variables):
        self._started.append(Pi(self, flags, model, variables))
        return self._started[-1]

    def close(self):
        for pi in self._started:
            pi.close()


class Agent:
    """The model's side of a running Pi. `submit` is how a person's prompt reaches it."""

    def __init__(self, model, name, submit):
        self.model, self._name, self._submit = model, name, submit
        self._request = None

    @property
    def request(self):
        """What the model is being asked. A run is started if none is under way."""
        if self._request is None or self._request.answer.done():
            self._submit("go on")
            self._request = self.model.next_request(self._name)
        return self._request

    def begin(self, *calls):
        return self.request.call(*calls)

    def results(self, ids):
        self._request = self.model.next_request(self._name)
        return [self._request.result_of(each) for each in ids]

    def use(self, tool, /, **arguments):
        """The result's text, as the model gets it."""
        return self.results(self.begin((tool, arguments)))[0]

    def header(self, path, **arguments):
        return self.use("read", path=path, **arguments).partition("\n")[0]


class Pi(Agent):
    """Driven through its RPC mode."""

    def __init__(self, home, flags, model, variables):
        super().__init__(home.model, model, lambda text: self.command("prompt", message=text))
        self.process = subprocess.Popen(
            ["pi", "--mode", "rpc", "--model", f"{PROVIDER}/{model}", *flags],
            cwd=home.project.root,
            env=home.env | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._events = []
        self._chosen = 0
        self._ids = itertools.count(1)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def command(self, kind, **fields):
        command_id = str(next(self._ids))
        self._send({"id": command_id, "type": kind} | fields)
        wait_until(lambda: self.events("response", id=command_id) or self.process.poll() is not None)
        (response,) = self.events("response", id=command_id)
        assert response["success"], response
        return response.get("data")

    def events(self, kind, **fields):
        return [event for event in self._events if (fields | {"type": kind}).items() <= event.items()]

    def call(self, tool, /, **arguments):
        return self._checked(self.use(tool, **arguments), failed=False)

    def refusal(self, tool, /, **arguments):
        return self._checked(self.use(tool, **arguments), failed=True)

    def finish(self, text="done"):
        runs = len(self.events("agent_settled"))
        self.request.say(text)
        wait_until(lambda: len(self.events("agent_settled")) > runs)

    def prompt(self, text):
        self.command("prompt", message=text)
        self._request = self.model.next_request(self._name)

    def try_to_finish(self, text="done"):
        """The message with which the model is sent back."""
        self.request.say(text)
        self._request = self.model.next_request(self._name)
        return self._request.last_text

    def choose(self, words):
        """Answers the next selector with its first option that has those words, and gives the selector."""
        dialogs = wait_until(lambda: self.events("extension_ui_request", method="select")[self._chosen :])
        self._chosen += 1
        value = next(each for each in dialogs[0]["options"] if words in each)
        self._send({"type": "extension_ui_response", "id": dialogs[0]["id"], "value": value})
        return dialogs[0]

    def widget(self, key):
        drawn = self.events("extension_ui_request", method="setWidget", widgetKey=key)
        return "\n".join(drawn[-1].get("widgetLines") or ()) if drawn else ""

    def slash(self, command):
        self.command("prompt", message=f"/{command}")

    def reply_to(self, command):
        """The one thing that a command tells the person."""
        before = len(self.notices)
        self.slash(command)
        (notice,) = wait_until(lambda: self.notices[before:])
        return notice

    @property
    def commands(self):
        return [each["name"] for each in self.command("get_commands")["commands"]]

    @property
    def notices(self):
        return [event["message"] for event in self.events("extension_ui_request", method="notify")]

    @property
    def status(self):
        return f"{self.status_of('pillion')} {self.status_of('pillion-workspace')}"

    def status_of(self, key):
        shown = self.events("extension_ui_request", method="setStatus", statusKey=key)
        return shown[-1].get("statusText", "") if shown else ""

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.process.kill()
            self._reader.join(TIMEOUT_SECONDS)
            self.process.stdout.close()
        assert not (errors := self.events("extension_error")), errors

    def _send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def _checked(self, text, failed):
        call_id = next(each["tool_call_id"] for each in reversed(self.request.messages) if each["role"] == "tool")
        (ended,) = wait_until(lambda: self.events("tool_execution_end", toolCallId=call_id))
        assert ended["isError"] == failed, text
        return text

    def _read(self):
        for line in self.process.stdout:
            self._events.append(json.loads(line))
