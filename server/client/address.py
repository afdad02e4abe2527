"""Where a workspace's daemon can be found. Every client must agree, whatever its environment."""

import os

from ...workspace.state.folders import state_folder_of


class Address:
    """The paths of a daemon's socket, lock and log."""

    def __init__(self, root: str) -> None:
        folder = state_folder_of(root)
        self.root = root
        self.lock = folder.lock
        self.log = os.path.join(folder.path, "daemon.log")
        self.socket = folder.socket
