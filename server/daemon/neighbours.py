"""Asking the daemon of another worktree, if it has one."""

from contextlib import closing

from ...base.errors import Refusal
from ..client.address import Address
from ..client.link import Suspended, dial

_TIMEOUT_SECONDS = 30


def unsaved_in(root: str) -> list[str]:
    try:
        if (link := dial(Address(root))) is None:
            return []
        with closing(link.socket):
            return link.request("pillion/status", {}, seconds=_TIMEOUT_SECONDS)["result"]["unsaved"]
    except ConnectionError:
        return []  # It was on its way out, and its editors have left.
    except Suspended as error:
        raise Refusal("io", f"{root} may have unsaved text. {error}") from None
    except (OSError, KeyError) as error:
        raise Refusal("io", f"The daemon of {root} does not say whether it has unsaved text: {error!r}.") from None
