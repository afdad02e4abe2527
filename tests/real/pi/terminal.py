"""Real Pi in a real terminal."""

import subprocess

from real.pi.driver import Agent
from support.client import wait_until


class Terminal(Agent):
    """Pi in a tmux server of its own. It is ready once the status row has been drawn."""

    def __init__(self, home, *flags, program="pi", columns=80, rows=300, ready="pillion ·", **variables):
        super().__init__(home.model, "main", self.enter)
        self._home, self._env = home, home.env | variables
        # Without these, Pi puts a warning somewhere among the results.
        (home.folder / "tmux.conf").write_text("set -g extended-keys on\nset -g extended-keys-format csi-u\n")
        command = ["-c", home.project.root, program, "--model", "mock/main", *flags]
        self._tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), *command)
        self._ready = ready

    def wait_until_ready(self):
        self.screen(self._ready)
        return self

    def press(self, *keys):
        """By tmux's names for them, such as Enter, Escape, Down and C-o."""
        self._tmux("send-keys", *keys)

    def type(self, text):
        self._tmux("send-keys", "-l", "--", text)

    def paste(self, text):
        self._tmux("load-buffer", "-", input=text)
        self._tmux("paste-buffer", "-p")

    def enter(self, line):
        """Send a prompt or a command. It is pasted: typing opens a list of completions, which would take the Enter."""
        self.paste(line)
        self.press("Enter")

    def prompt(self, text):
        self.enter(text)
        self._request = self.model.next_request(self._name)

    def text(self, *flags):
        """What is on the screen now. With `-e` it has the colours."""
        return self._tmux("capture-pane", "-p", *flags)

    def screen(self, containing, *flags, without=None):
        """The screen, once it shows one text and not the other. Rows may wrap anywhere between words."""

        def showing():
            text = self.text(*flags)
            flat = " ".join(text.split())
            return " ".join(containing.split()) in flat and not (without and without in flat) and text

        try:
            return wait_until(showing)
        except BaseException as error:
            error.add_note(f"Waiting for {containing!r}, the screen was:\n{self.text().strip()}")
            raise

    def close(self):
        self._tmux("kill-server")

    def _tmux(self, *words, input=""):
        # The socket's path is relative, as an absolute one may be too long.
        command = ["tmux", "-u", "-f", "tmux.conf", "-S", f"tmux-{id(self)}.socket", *words]
        options = {"cwd": self._home.folder, "env": self._env, "stdout": subprocess.PIPE, "text": True}
        return subprocess.run(command, input=input, check=True, **options).stdout
