"""The edges that a language server gives, if one is running already. None is started for this."""

from collections.abc import Sequence
from typing import NamedTuple

from ....base.errors import Refusal
from ....indexers.symbols.symbol import Symbol
from ....proxy.client.server import Unsupported
from ....proxy.navigation.navigation import navigate
from ....proxy.navigation.target import Target
from ....proxy.proxy import Proxy
from ....workspace.call import Call


class Served(NamedTuple):
    """The paths and lines of the calls of a definition, and of the definitions that it calls."""

    server: str
    path: str
    symbol: Symbol
    callers: Sequence[tuple[str, int]]
    callees: Sequence[tuple[str, int]]


def ask_running_server(proxy: Proxy, call: Call, path: str, symbol: Symbol) -> Served | None:
    try:
        launches = proxy.detector(call.environment).detect(path).launches
        server = proxy.pool.running(launches) if launches else None
        if server is None or server.signals.indexing or server.signals.loading:
            return None
        target = Target(path, symbol.line, symbol.name)
        incoming, outgoing = (navigate(proxy, call, action, target) for action in ("incomingCalls", "outgoingCalls"))
    except Unsupported:
        return None
    except Refusal as refusal:
        call.note(f"The language server gave no calls: {refusal.message}")
        return None
    if incoming.doubts:
        call.note(f"The language server's callers may be incomplete: {incoming.doubts[0]}.")
    callers, callees = ([(each.path, each.line) for each in answer.found.locations] for answer in (incoming, outgoing))
    return Served(server.name, path, symbol, callers, callees)
