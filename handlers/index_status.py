"""The index's part of `status`, and rescan."""

from typing import NamedTuple

from ..base.wording import counted
from ..search.find import frecency
from ..workspace.call import Call
from .results.server import IndexFields, RescanResult
from .services import Services
from .tools.tool import Params


class IndexStatus(NamedTuple):
    """The state of the index in words and in fields, and how full its bounded stores are."""

    text: str
    fields: IndexFields
    usage: dict[str, tuple[int, int]]


def index_status(services: Services, call: Call, *, wait: bool) -> IndexStatus:
    search = services.search
    files, index, settings = search.files, search.index, call.settings.search
    if wait:
        search.wait_until_ready(call)
    refusal, inexact, (done, total) = files.refusal, files.inexact_because, index.progress
    state = "listing" if not index.loaded.is_set() else "ready" if wait or index.idle.is_set() else "building"
    freshness = "inotify" if not inexact else "watchfiles+stat" if files.uses_watchfiles else "stat"
    progress = f" ({done:,} of {total:,})" if total else ""
    text = f"index: {state}{progress}, {counted(files.tree.count, 'file')}, {index.size / 1e6:.1f} MB"
    text += f"; freshness: {freshness}"
    if inexact:
        text += f" (every search checks every file, because {inexact})"
    elif files.lacks_file_watches:
        text += (
            " (every search checks the files that have no watch of their own;"
            " raise fs.inotify.max_user_watches or `[search] max_watches`)"
        )
    problem = refusal.message if refusal else index.problem
    fields: IndexFields = {
        "state": "off" if refusal else state,
        "files": files.tree.count,
        "pending": index.pending,
        "bytes": index.size,
        "freshness": "none" if refusal else freshness,
        "problem": problem or inexact,
    }
    if search.has_explored and (definitions := search.exploring.index).is_wanted:
        ready, pending = len(definitions.files), len(definitions.backlog)
        fields["definitions"] = {"files": ready, "pending": pending, "bytes": definitions.size}
        text += f"; definitions: {counted(ready, 'file')}, {pending:,} pending, {definitions.size / 1e6:.1f} MB"
        problem = problem or definitions.problem
    usage = {
        "files": (files.tree.count, settings.max_files),
        "watches": (files.watches, settings.max_watches),
        "searchWorkers": (len(search.workers), search.workers.max_workers),
        "frecentFiles": (len(search.frecency), frecency.MAX_FILES),
    }
    return IndexStatus(" ".join(filter(None, ["index: off." if refusal else f"{text}.", problem])), fields, usage)


def rescan(services: Services, call: Call, _: Params) -> RescanResult:
    changed = services.search.rescan(call)
    index = index_status(services, call, wait=True)
    text = f"Rescanned: {counted(changed, 'file')} had changed unnoticed.\n{index.text}"
    return {"text": text, "changed": changed, "index": index.fields}
