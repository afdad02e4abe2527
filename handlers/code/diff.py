"""diff."""

from ...base.wording import counted, listed, printable
from ...hashline.diff import file_diff
from ...hashline.document import document_of, line_map_between
from ...hashline.splice import LineMap
from ...workspace.call import Call
from ...workspace.operations.net_change import NetChange, net_changes
from ..replies.changes import fitting
from ..results.files import ChangeKind, DiffResult, NetFileFields
from ..services import Services
from ..tools.files import DiffParams


def diff(_: Services, call: Call, params: DiffParams) -> DiffResult:
    session = params.of or call.session.name
    changes = net_changes(call, session, params.path and call.paths.for_reading(params.path))
    for each in changes:
        call.paths.access.note_versions(each.path, each.old, each.new)
    hidden_by = call.paths.access.hidden_by
    sides = [_Sides(call, each) for each in changes if not (hidden_by(each.old_path) or hidden_by(each.path))]
    if len(sides) < len(changes):
        call.note(f"Left out: {counted(len(changes) - len(sides), 'file')} that you may not read.")
    files = [each.fields() for each in sides]
    added, removed = (sum(each[key] for each in files) for key in ("added", "removed"))
    rows = [
        f"Session {session} changed {counted(len(files), 'file')}: {counted(added, 'line')} added, {removed:,} removed."
    ]
    if not changes:
        rows = [f"Session {session} has no net change{f' in {params.path}' if params.path else ''}."]
    if entangled := [each["path"] for each in files if not each["revertible"]]:
        rows.append(f"Others have since changed the same lines of {listed(entangled)}, shown as the session left them.")
    if files:
        rows.append(fitting("".join(each["readableDiff"] for each in files), call.max_bytes))
    result: DiffResult = {
        "text": "\n".join(rows),
        "session": session,
        "files": files,
        "diff": "".join(each.exact_diff() for each in sides),
    }
    if params.path and len(sides) == 1:
        result["before"], result["after"] = (each and printable(each.text) for each in sides[0].documents)
    return result


class _Sides:
    """One file of a net change, as text where it is text."""

    def __init__(self, call: Call, change: NetChange) -> None:
        self._call, self._change = call, change
        self.documents = [document_of(data, call.settings.codec_for(change.path)) for data in (change.old, change.new)]
        self._line_map = line_map_between(*self.documents)

    def fields(self) -> NetFileFields:
        change, regions = self._change, self._line_map.regions
        is_moved = change.old_path != change.path
        kind: ChangeKind = "moved" if is_moved else "changed"
        return {
            "path": self._call.paths.name(change.path),
            "kind": "created" if change.old is None else "removed" if change.new is None else kind,
            "movedFrom": self._call.paths.name(change.old_path) if is_moved else None,
            "added": sum(region.new_end - region.new_start for region in regions),
            "removed": sum(region.old_end - region.old_start for region in regions),
            "readableDiff": self._readable_diff(),
            "revertible": not change.entangled,
        }

    def exact_diff(self) -> str:
        is_notebook = any(each and each.notebook for each in self.documents)
        line_map = (
            line_map_between(*(each and each.stored for each in self.documents)) if is_notebook else self._line_map
        )
        return self._diff(self._change.old, self._change.new, line_map)

    def _readable_diff(self) -> str:
        old, new = (
            printable(document.normalised).encode() if document else data and b"(not text, %d bytes)\n" % len(data)
            for document, data in zip(self.documents, (self._change.old, self._change.new), strict=True)
        )
        return self._diff(old, new, self._line_map)

    def _diff(self, old: bytes | None, new: bytes | None, line_map: LineMap) -> str:
        change = self._change
        mode = change.new_mode if old is None else change.old_mode
        return file_diff((change.old_path, old), (change.path, new), mode, line_map, change.new_mode)
