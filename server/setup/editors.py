"""What Pi and the editors need, and where they keep it."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .files import SetupError
from .own_files import SHIPPED, OwnFiles, shipped_files
from .request import SetupClient, SetupPart, SetupRequest, folder_from
from .settings import JSON, settings_in
from .vscode import VS_CODE


def _plugin(what: str, client: str, folder: Path, wanted: SetupRequest) -> list[SetupPart]:
    return [OwnFiles(what, folder, shipped_files(client), {"command": wanted.command}, source=SHIPPED / client)]


def _pi(wanted: SetupRequest) -> list[SetupPart]:
    folder = folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent") / "extensions/pillion"
    return _plugin("the extension", "pi", folder, wanted)


def pi_package() -> tuple[Path, str] | None:
    """The folder and the version of the extension, if `pi install` has made it one of Pi's packages."""
    agent = folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent")
    with suppress(SetupError, OSError, TypeError, KeyError):
        for entry in settings_in(agent / "settings.json", JSON).get("packages", ()):
            folder = agent / os.path.expanduser(entry if isinstance(entry, str) else entry["source"])
            if (package := settings_in(folder / "package.json", JSON)).get("name") == "pillion":
                return folder.resolve(), str(package.get("version"))
    return None


def _neovim(wanted: SetupRequest) -> list[SetupPart]:
    data = folder_from("XDG_DATA_HOME", "~/.local/share") / (os.environ.get("NVIM_APPNAME") or "nvim")
    return _plugin("the plugin", "neovim", data / "site/pack/pillion/start/pillion", wanted)


def _saying(text: str) -> Callable[[SetupRequest], str]:
    return lambda _: text


EDITORS = {
    "pi": SetupClient("Pi", ("pi",), _pi, _saying("Start Pi, or type /reload in it.")),
    "neovim": SetupClient("Neovim", ("nvim",), _neovim, _saying("Restart Neovim, then run `:checkhealth pillion`.")),
    "vscode": VS_CODE,
}
