"""Neovim as a person starts it, with nothing pointing at the plugin."""

import os
import subprocess

from support.client import PILLION, TIMEOUT_SECONDS, wait_until


def test_neovim_loads_what_setup_installed(program, folder, agent, tmp_path):
    folder.write({"a.txt": "saved\n"})
    env = {"HOME": str(tmp_path), "PATH": os.defpath, "PILLION_HOME": str(folder.home), "PILLION_LSP": "off"}
    subprocess.run([PILLION, "setup", "neovim"], env=env, check=True, stdout=subprocess.DEVNULL)
    command = [program, "--headless", "-n", "a.txt", "+normal! Iun"]
    neovim = subprocess.Popen(command, cwd=folder.root, env=env, stdin=subprocess.DEVNULL)
    try:
        wait_until(lambda: "1:unsaved" in agent.call("read", path="a.txt")["text"])
    finally:
        neovim.kill()
        neovim.wait(TIMEOUT_SECONDS)
    assert folder.text("a.txt") == "saved\n"
