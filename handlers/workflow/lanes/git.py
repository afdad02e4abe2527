"""git."""

from ....base.limits import ROW_CHARACTERS
from ....base.wording import printable
from ....workflow.git.history import GitHistory
from ....workspace.call import Call
from ...results.workflow.git import GitResult
from ...services import Services
from ...tools.workflow.git import GitParams

_COMMITS = 30
_NOTHING = {"log": "No commits.", "show": "No changes.", "diff": "No changes.", "blame": "The file is empty."}


def git(_: Services, call: Call, params: GitParams) -> GitResult:
    history, skipped = GitHistory(call, params.path), params.offset - 1
    limit = min(params.limit or (_COMMITS if params.action == "log" else call.max_rows), call.max_rows)
    if params.action == "log":
        rows = history.log(params.revision, skipped + limit + 1)
    else:
        rows = {"show": history.show, "diff": history.diff, "blame": history.blame}[params.action](params.revision)
    shown: list[str] = []
    room = call.max_bytes
    for row in rows[skipped : skipped + limit]:
        row = printable(row if len(row) <= ROW_CHARACTERS else f"{row[:ROW_CHARACTERS]}… [cut]")
        if (room := room - len(row.encode()) - 1) < 0 and shown:
            break
        shown.append(row)
    following = params.offset + len(shown) if skipped + len(shown) < len(rows) else None
    if following:
        shown.append(f"[There is more, from offset {following}.]")
    nothing = f"It ends at row {len(rows):,}." if rows else _NOTHING[params.action]
    return {"text": "\n".join(shown) or nothing, "nextOffset": following}
