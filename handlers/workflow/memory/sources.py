"""source_registry."""

from concurrent.futures import ThreadPoolExecutor

from ....base.errors import InvalidParams
from ....base.wording import one_line, timestamp
from ....workflow.memory.sources import FollowedSource, SourceRegistry
from ....workspace.call import Call
from ...results.workflow.memory import SourceFields, SourcesResult
from ...services import Services
from ...tools.workflow.memory import SourceParams

_DECISIONS = {"watch": "watching", "adopt": "adopted", "reject": "rejected"}
_NONE = {
    "due": "No source is due.",
    "changed": "No check has found a change.",
    "check": "There is no git source to ask.",
}
_AT_ONCE = 4


def source_registry(services: Services, call: Call, params: SourceParams) -> SourcesResult:
    sources = _act(services.memory.sources, call, params)
    rows = [f"Removed {_row(source)}" if params.action == "remove" else _row(source) for source in sources]
    unreached = [source.id for source in sources if source.problem and params.action == "check"]
    return {
        "text": "\n".join(rows) or _NONE.get(params.action, "There are no sources."),
        "sources": list(map(_fields, sources)),
        "unreached": unreached,
        "failed": bool(unreached),
    }


def _act(sources: SourceRegistry, call: Call, params: SourceParams) -> list[FollowedSource]:
    match params.action:
        case "list":
            return sources.all()
        case "due":
            return [source for source in sources.all() if source.is_due]
        case "changed":
            return [source for source in sources.all() if source.has_changed]
        case "add":
            return [sources.add(call, params.url or "", params.kind, params.ref, params.note)]
        case "remove":
            return [sources.remove(params.id or 0)]
        case "watch" | "adopt" | "reject":
            return [sources.decide(params.id or 0, _DECISIONS[params.action], params.note)]
        case "check":
            return _check(sources, call, params)


def _check(sources: SourceRegistry, call: Call, params: SourceParams) -> list[FollowedSource]:
    if params.id is not None:
        return [sources.check(call, sources.find(params.id), params.revision)]
    if params.revision is not None:
        raise InvalidParams("`revision` needs the `id` of a page")
    chosen = [source for source in sources.all() if source.kind == "git" and source.status != "rejected"]
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        checks = [threads.submit(sources.check, call, source, None) for source in chosen]
    return [check.result() for check in checks]


def _row(source: FollowedSource) -> str:
    def short(revision: str | None) -> str:
        return (revision or "")[: 12 if source.kind == "git" else None]

    standing = "never checked"
    if source.checked:
        moved = f"changed from {short(source.baseline)} to" if source.has_changed else "at"
        standing = f"{moved} {short(source.revision)}, as of {timestamp(source.checked)[:10]}"
    problem = source.problem and f"the last check failed, as {source.problem}"
    parts = source.status, standing, source.is_due and "due", problem, source.note
    ref = "" if source.ref == "HEAD" else f" {source.ref}"
    return one_line(f"{source.id}. {source.url}{ref} ({source.kind}): {'; '.join(part for part in parts if part)}")


def _fields(source: FollowedSource) -> SourceFields:
    return {
        "id": source.id,
        "url": source.url,
        "kind": source.kind,
        "ref": source.ref if source.kind == "git" else None,
        "status": source.status,
        "note": source.note,
        "addedAt": timestamp(source.added),
        "checkedAt": timestamp(source.checked) if source.checked else None,
        "baseline": source.baseline,
        "revision": source.revision,
        "due": source.is_due,
        "changed": source.has_changed,
        "problem": source.problem,
    }
