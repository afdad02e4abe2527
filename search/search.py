"""Search as the rest of the server sees it."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ..base.errors import Refusal
from ..base.system.resources import return_free_memory
from ..base.waiting import block_until
from ..indexers.content.blocks import PLAIN
from ..indexers.content.content_index import TITLE, ContentIndex
from ..indexers.files.file_list import FileList
from ..indexers.languages.registry import Grammars
from ..workspace.call import Call, Progress
from ..workspace.commit.change import Commit
from ..workspace.workspace import Workspace
from .find.find import Favourites, Finder
from .find.frecency import Frecency
from .grep.search_pass import SearchPass
from .grep.workers import SearchWorkers
from .query.needles import sieve_for
from .query.query import Case, check_patterns, compile_query
from .scope.constraints import Constraints, parse_constraints, words_of
from .scope.git_state import GitState
from .scope.scope import Scope, extras_of, wait_for
from .scope.skipped import Skipped

if TYPE_CHECKING:
    from .explore.exploring import Exploring

# An edit counts as this many reads, shared among the files of its commit.
_EDIT_WEIGHT = 2


class MatchingFiles(NamedTuple):
    """The files that match a pattern, with how many were searched and which were skipped."""

    # Sorted, and relative to the root.
    paths: list[str]
    searched: int
    skipped: Skipped


class Search:
    """The workspace's file list and indexes. They load in the background."""

    def __init__(
        self, workspace: Workspace, grammars: Callable[[], Grammars], release: str, background_progress: Progress
    ) -> None:
        settings = workspace.settings
        self.files = FileList(workspace.root, lambda: settings.current.search)
        self.workers = SearchWorkers(workspace.root)
        self.index = ContentIndex(self.files, workspace.cache_folder, lambda: settings.current, background_progress)
        self.finder = Finder(self.files)
        self.frecency = Frecency(workspace.store)
        self._git = GitState(self.files)
        self._workspace, self._grammars, self._release = workspace, grammars, release
        self._exploring: Exploring | None = None
        self._exploring_lock = threading.Lock()
        workspace.visit_listeners.append(self.frecency.visit)
        workspace.commit_listeners.append(self._count_edits)
        self.files.start()
        self.index.start()
        threading.Thread(target=self._prepare, name="prepare", daemon=True).start()

    @property
    def has_explored(self) -> bool:
        return self._exploring is not None

    @property
    def exploring(self) -> "Exploring":
        """It is made on first use, so that a daemon that never explores does not even load its code."""
        from .explore.exploring import Exploring

        with self._exploring_lock:
            if self._exploring is None:
                self._exploring = Exploring(self._workspace, self.files, self._grammars, self._release)
            return self._exploring

    def close(self) -> None:
        if self._exploring:
            self._exploring.close()
        self.index.close()
        self.workers.close()
        self.files.close()
        self.frecency.store()

    def matching_files(
        self,
        call: Call,
        pattern: str,
        *,
        regex: bool = False,
        case: Case = "sensitive",
        word: bool = False,
        constraints: str | Sequence[str] = "",
        by_stat: bool = False,
        whole_workspace: bool = False,
        max_files: int | None = None,
        any_size: bool = False,
    ) -> MatchingFiles:
        """Every file in the client's folder whose text in the view matches, or the first `max_files`.

        The text is matched whole, with LF line ends: a match may span lines, and `^` and `$` match at each.
        `any_size` is for a pattern that Pillion has built, which the limit on a client's does not bind.
        """
        check_patterns([pattern], "pattern", within_lines=False, any_size=any_size)
        query = compile_query([pattern], "pattern", regex=regex, case=case, word=word, within_lines=False)
        parsed = parse_constraints(words_of(constraints, "constraints"), call.paths, "constraints")
        if whole_workspace:
            parsed = parsed._replace(named=(*parsed.named, ""))
        scope = self.scope(call, parsed, by_stat=by_stat, with_hidden=whole_workspace)
        search_pass = SearchPass(call, self.workers, scope, query)
        with closing(search_pass.counts(1)) as counts:
            paths = [path for path, _ in islice(counts, max_files)]
        skipped = search_pass.skipped
        return MatchingFiles(paths, scope.count - skipped.unsearched_files, skipped)

    def scope(
        self,
        call: Call,
        constraints: Constraints,
        *,
        include_ignored: bool = False,
        by_stat: bool = False,
        names_only: bool = False,
        with_hidden: bool = False,
    ) -> Scope:
        """`with_hidden` is for what a change affects, which neither `.ignore` nor a rule on reading may narrow."""
        wait_for(call, self.index.loaded)
        if names_only and not (by_stat or constraints.asks_git):
            self.files.catch_up_on_names()
        else:
            self.files.catch_up(by_stat)
        scope = self.scope_as_listed(
            call, constraints, include_ignored=include_ignored, names_only=names_only, with_hidden=with_hidden
        )
        if call.paths.access.hides_any and not with_hidden:
            scope.leave_out_hidden(call)
        return scope

    def scope_as_listed(
        self,
        call: Call,
        constraints: Constraints,
        *,
        include_ignored: bool = False,
        names_only: bool = False,
        with_hidden: bool = False,
    ) -> Scope:
        """For a request that has passed the freshness barrier already."""
        self._require_listing(call)
        states = self._git.states() if constraints.asks_git else {}
        parts = self.finder.parts() if names_only else self.index.parts()
        extras = extras_of(call, self.files, constraints, include_ignored, with_hidden)
        for path, snapshot in extras.unsaved.items():
            states.setdefault(path, " M" if snapshot.disk else "??")
        return Scope(call, parts, extras, constraints, states)

    def favourites(self) -> Favourites:
        return Favourites(self.frecency.scores(), self._git.changed())

    def rescan(self, call: Call) -> int:
        """Returns how many files had changed unnoticed."""
        wait_for(call, self.index.loaded)
        missed = self.files.rescan()
        self._require_listing(call)
        return missed

    def wait_until_ready(self, call: Call) -> None:
        wait_for(call, self.index.loaded)
        self.files.catch_up()
        self.index.parts()
        self.index.hurry()
        # A file that never stops changing stays pending. The round under way may have begun too early, and the
        # next may find the latest writes unsettled.
        enough = self.index.rounds + 3

        def report() -> None:
            call.check_cancelled()
            if self.index.progress[1]:
                call.progress(TITLE, *self.index.progress)

        block_until(lambda seconds: self.index.idle.wait(seconds) or self.index.rounds >= enough, report)

    def _require_listing(self, call: Call) -> None:
        wait_for(call, self.index.loaded)
        if refusal := self.files.refusal:
            raise Refusal(refusal.reason, refusal.message)

    def _prepare(self) -> None:
        self.index.idle.wait()
        self.finder.prepare()
        for part in self.index.parts():
            part.table.prepare()
            # The tables take 50 ms to make, and a search needs them for its first text that is not ASCII.
            if part.segment and PLAIN in part.segment.columns.kinds.tobytes():
                _load_unicode_tables()
        return_free_memory()

    def _count_edits(self, commit: Commit) -> None:
        for change in commit.changes[:100]:
            self.frecency.visit(change.path, _EDIT_WEIGHT / len(commit.changes))


def _load_unicode_tables() -> None:
    query = compile_query(["é字"], "", regex=False, case="smart", word=True)
    sieve_for(query.trees, within_lines=True)
    query.matcher.ranges("é字".encode())
