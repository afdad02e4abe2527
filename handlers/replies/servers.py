"""A language server in a reply."""

from ...proxy.detection.detection import Launch, shown
from ..results.common import ServerFields


def server_fields(launch: Launch, root: str) -> ServerFields:
    return {
        "name": launch.kind.name,
        "root": launch.project.root and shown(root, launch.project.root),
        "executable": launch.executable and shown(root, launch.executable),
        "interpreter": launch.interpreter and shown(root, launch.interpreter),
    }
