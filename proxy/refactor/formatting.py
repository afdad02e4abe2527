"""Formatting a file with its language server."""

from collections import Counter
from itertools import pairwise

from ...base.errors import Refusal
from ...hashline.document import Document
from ...workspace.call import Call
from ...workspace.commit.transaction import Outcome
from ..client.server import Unsupported
from ..navigation.target import shown_document
from ..proxy import Proxy, timeout_for
from ..replies.edits import EditFile, WorkspaceEdit, parse_text_edits
from ..replies.fields import Json
from .edit_plan import EditPlan


def format_file(proxy: Proxy, call: Call, path: str, *, dry_run: bool) -> Outcome:
    timeout = timeout_for(call)
    with proxy.server_for(call, path, second=True) as server:
        server.await_ready(path, timeout, indexed=False)
        with server.turn(timeout):
            identifier = server.documents.identifier(path)
            params = {"textDocument": identifier, "options": _indentation(shown_document(server, call, path))}
            try:
                edits = server.ask("textDocument/formatting", params, parse_text_edits, timeout)
            except Unsupported:
                raise Unsupported(f"{server.name} does not format. Run the project's own formatter.") from None
            plan = EditPlan(proxy, call, server)
            plan.add(WorkspaceEdit((EditFile(identifier["uri"], None, edits),)))
            plan.verify()
    if not plan.changes:
        # Servers answer alike for a tidy file, one that does not parse, and a formatter that is not installed.
        reasons = "It is formatted already, or does not parse, or the server has no formatter"
        raise Refusal("no_op", f"{server.name} proposes no change to {call.paths.name(path)}. {reasons}.")
    return plan.commit(dry_run=dry_run)


def _indentation(document: Document) -> Json:
    """The file's own, for formatters that find no configuration."""
    lines = [line for line in document.lines if line.strip() and not line.lstrip().startswith("*")]
    tabs = sum(line.startswith("\t") for line in lines)
    depths = [len(line) - len(line.lstrip(" ")) for line in lines]
    steps = Counter(after - before for before, after in pairwise(depths) if after - before > 1)
    size = min(steps.most_common(1)[0][0], 8) if steps else 4
    return {"tabSize": size, "insertSpaces": tabs <= sum(map(bool, depths))}
