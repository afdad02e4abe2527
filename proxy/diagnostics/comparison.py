"""The one comparison behind a change's reply, `lsp diagnostics` and the gate.

One server judges the changed files and their dependents as they were at a baseline, and as they are now.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from attrs import evolve

from ...base.errors import Refusal
from ...base.waiting import Timeout
from ...base.wording import listed
from ...hashline.document import Document, line_map_between
from ...hashline.ranges import Ranges
from ...workspace.call import Call
from ...workspace.view.paths import resolved
from ..built_packages import BuiltPackages
from ..client.server import Server
from ..proxy import Proxy
from ..replies.diagnostics import ServerDiagnostic
from .baseline import Baseline, tag_if_any
from .compiler import can_compile, unless_stopped_short, with_compiler
from .dependents.dependents import Dependents
from .dependents.includes import includers
from .dependents.statements import importing_lines, module_of
from .fetching import Diagnostic, FileDiagnostics, analyse, analyse_all, diagnostics_of, merged
from .hidden_warnings import with_caveat
from .inactive import inactive_among
from .new_or_old import Findings, is_on_changed_line, new_among
from .replica import can_replicate, judge_in_replica
from .report import DiagnosticsReport
from .unrecorded.unrecorded import Unrecorded

# Loading and compiling may take this many times the usual limit.
_EXTENSION_FACTOR = 10
# Past this many dependents, the earlier state is judged last, and only where there is something to excuse.
_MAX_DEPENDENTS_UP_FRONT = 48
_FEW_DEPENDENTS = 8


class Comparison:
    """Compares one server's diagnostics at a baseline with those of now."""

    def __init__(
        self,
        proxy: Proxy,
        call: Call,
        baseline: Baseline,
        earlier: "Comparison | None" = None,
        unrecorded: Unrecorded | None = None,
    ) -> None:
        """What an `earlier` one has learned of the same baseline is kept."""
        self.baseline = baseline
        # The compiler reads the disk, so its findings from before the change cannot be had afterwards.
        self.compiled_before: Mapping[str, Sequence[ServerDiagnostic]] | None = (
            earlier.compiled_before if earlier else None
        )
        self.fetched: FileDiagnostics | None = None
        # The diagnostics that the last report left out as old.
        self.standing: list[Diagnostic] = []
        self._proxy, self._call = proxy, call
        self._old: dict[str, list[Diagnostic]] = dict(earlier._old) if earlier else {}
        # The files of whose earlier text the server has said nothing, so that what is found there may be older.
        self._unjudged: set[str] = set(earlier._unjudged) if earlier else set()
        # Why some of what is excused may be new.
        self._may_be_newer: str | None = None
        # The files that this holds for, if not for all.
        self._misjudged: set[str] | None = None
        self._built: BuiltPackages | None = None
        self._unrecorded = unrecorded

    def run(
        self,
        server: Server,
        changed: Sequence[str],
        dependents: Dependents,
        timeout: Timeout,
        report_early: Callable[[DiagnosticsReport], None] | None = None,
    ) -> DiagnosticsReport:
        """`report_early` is given the quick part of the findings, if the rest takes long."""
        kind, others = server.launch.kind, dependents.paths
        doubts = list(dependents.doubts)
        if kind.checks_files_alone and others:
            names = listed(map(self._call.paths.name, others))
            doubts.append(f"{server.name} checks each file alone, so it cannot tell what this does to {names}")
            others = []
        # A link has no text of its own, and what it leads to may lie outside the workspace.
        changed = [path for path in changed if not _is_through_link(server, path)]
        fetched = self._analyse_both(server, changed, others, timeout, report_early)
        if can_compile(server, fetched):
            running = fetched.doubting(f"{server.name}'s compiler check is running", "pending")
            if report_early:
                report_early(self.report(server, running))
            fetched = with_compiler(server, fetched, extended(timeout), anew=report_early is None)
        if fetched.state == "pending":
            fetched = evolve(fetched, state="unconfirmed")
        unread = (path for path in changed if path not in fetched.documents)
        if names := listed(self._call.paths.name(path) for path in unread if self._is_no_text(server, path)):
            doubts.append(f"{names} cannot be read as text")
        doubts += filter(None, [self._switched_off(server, fetched, changed, timeout), self._unbuilt(server, fetched)])
        self.fetched = fetched.doubting("; ".join(doubts))
        return self.report(server, self.fetched, keeps_warnings=report_early is not None)

    def _analyse_both(
        self,
        server: Server,
        changed: Sequence[str],
        others: Sequence[str],
        timeout: Timeout,
        report_early: Callable[[DiagnosticsReport], None] | None,
    ) -> FileDiagnostics:
        """Has the earlier state and the present one analysed, in the cheaper order. Returns the present one's."""
        paths = [*changed, *others]
        is_incomplete = self._lacks_disk(server)
        needs_replica = is_incomplete and can_replicate(server)
        if len(others) > _MAX_DEPENDENTS_UP_FRONT or needs_replica:
            fetched = analyse_all(server, paths, timeout)
            found = [path for path, items in fetched.own.items() if items]
            paths = list(dict.fromkeys([*changed, *found])) if found else []
            if not needs_replica:
                self._judge_old(server, paths, timeout)
                with server.turn(timeout):
                    server.documents.show(())
        else:
            if report_early and len(others) > _FEW_DEPENDENTS:
                self._judge_old(server, changed, timeout)
                checking = f"{server.name} is checking {len(others)} files that use the changed code"
                report_early(self.report(server, analyse(server, changed, timeout).doubting(checking, "pending")))
            self._judge_old(server, paths, timeout)
            fetched = analyse_all(server, paths, timeout)
        if paths and (is_incomplete or self._is_misled(server, fetched)):
            self._judge_in_replica(server, paths, fetched, timeout)
        return fetched

    def report(self, server: Server, fetched: FileDiagnostics, *, keeps_warnings: bool = False) -> DiagnosticsReport:
        files, documents = list(self._findings(server, fetched)), dict(fetched.documents)
        old_errors = sum(_error_count(each.old) for each in files)
        new_errors = sum(_error_count(each.new) for each in files)
        kind, old_warnings = server.launch.kind, self._proxy.old_warnings
        were_held_back = kind.holds_back_warnings and old_errors
        items: list[Diagnostic] = []
        self.standing = []
        for file, found in zip(files, new_among(files), strict=True):
            if were_held_back and found and file.now:
                found = list(filter(set(old_warnings.besides(file.was_at, file.now, file.new)).__contains__, found))
            # What was found here is left out: if a later diagnosis takes this one over, it must find it again.
            rest = [item for item in file.new if item not in found]
            if kind.holds_back_warnings and keeps_warnings and not new_errors:
                old_warnings.keep(file.path, file.now, rest)
            elif kind.holds_back_warnings and keeps_warnings and not old_errors:
                old_warnings.keep(file.path, file.old_text, file.old)
            self.standing += rest
            for item, doubt in self._dated(server, fetched, file, found, rest):
                item = with_caveat(item, file.line_map) if were_held_back else item
                items.append(item._replace(age="unknown" if doubt else "new"))
                documents |= {file.path: file.now} if file.now else {}
                fetched = fetched.doubting(doubt)
        report = DiagnosticsReport.of(server, unless_stopped_short(server, fetched, items), items)
        # A server and its compiler may both have found an old error, and a moved file is there twice for the server.
        is_countable = not (kind.compiler or any(each.now is None for each in files))
        return evolve(report, documents=documents, mended=max(old_errors - new_errors, 0) if is_countable else 0)

    def _dated(
        self, server: Server, fetched: FileDiagnostics, file: Findings, found: list[Diagnostic], rest: list[Diagnostic]
    ) -> Iterator[tuple[Diagnostic, str | None]]:
        """Those that are or may be new, each with the reason why that is not certain."""
        for item in found:
            if item.severity != "information":
                yield item, self._may_be_older(server, fetched, file, item)
            else:
                self.standing.append(item)
        errors = [item for item in rest if item.severity == "error"]
        if not errors:
            return
        may_be_newer = self._may_be_newer if self._misjudged is None or file.path in self._misjudged else None
        may_be_newer = may_be_newer or self._unknown_text(server) or self._sees_build(server, file)
        kind = server.launch.kind
        if self._unrecorded and not (may_be_newer or kind.compiler or kind.checks_files_alone):
            may_be_newer = self._unrecorded.doubt_about(server, file.path)
        for item in errors:
            if doubt := may_be_newer or self._imports_removed(server, file, item):
                self.standing.remove(item)
                yield item, doubt

    def _may_be_older(self, server: Server, fetched: FileDiagnostics, file: Findings, item: Diagnostic) -> str | None:
        """Why one that the earlier state did not show may have been there all the same."""
        kind, is_unjudged = server.launch.kind, file.path in self._unjudged or file.was_at in self._unjudged
        if item.code == kind.wandering_code:
            return f"{server.name} reports error {item.code} at any one importer, so it may be older"
        # A rename rewrites lines that have old errors.
        if is_on_changed_line(item, file.line_map) and not (is_unjudged and kind.pushes_false_clean):
            return None
        if fetched.compiled.get(file.path) and self.compiled_before is None:
            return f"{server.name} had not compiled the earlier text, so some may be older"
        if is_unjudged:
            return f"{server.name} did not judge the text from before the change, so some may be older"
        return None

    def _built_packages(self, server: Server) -> BuiltPackages:
        if self._built is None:
            changed = filter(self._differs, self.baseline.texts)
            self._built = BuiltPackages(self._proxy.index, self._call, server.launch.kind.language, changed)
        return self._built

    def _unbuilt(self, server: Server, fetched: FileDiagnostics) -> str | None:
        built = self._built_packages(server)
        for path, document in fetched.documents.items():
            package = built.imported_by(path, document)
            if package and built.is_stale(package):
                return f"{built.describe(path, package)}, which lacks this change until the package is built"
        return None

    def _sees_build(self, server: Server, file: Findings) -> str | None:
        """A build since the change stands in the earlier state too, and so makes a new error look old."""
        built = self._built_packages(server)
        package = built.imported_by(file.path, file.now)
        return (
            package and f"{built.describe(file.path, package)}, whose earlier text is not known, so some may be older"
        )

    def _unknown_text(self, server: Server) -> str | None:
        if unknown := sorted(filter(server.is_concerned, self.baseline.unknown)):
            names = listed(map(self._call.paths.name, unknown))
            return f"the earlier text of {names} is not known, so some of these may be older"
        return None

    def _imports_removed(self, server: Server, file: Findings, item: Diagnostic) -> str | None:
        """A path in some setting may have led the server to today's files, whatever it was shown."""
        if not file.now or server.launch.kind.checks_files_alone:
            return None
        lines = file.now.lines
        for path in (each for each in self._removed(server) if each != file.was_at):
            word = re.compile(rf"\b{re.escape(module_of(path))}\b")
            if word.search(item.text) and word.search(item.gist[2]) and item.line in importing_lines(lines):
                return f"an import that may mean {self._call.paths.name(path)} seems to have failed before it went"
        return None

    def _judge_old(self, server: Server, paths: Sequence[str], timeout: Timeout) -> None:
        missing = [path for path in self._existing_then(paths) if path not in self._old]
        if not missing:
            return
        # Not the project's changed files that are left unchecked, as opening them is what takes the time.
        checked, unknown = set(paths), self.baseline.unknown
        known = self.baseline.among(lambda path: path not in unknown and (path in checked or not server.owns(path)))
        nothing = Document(b"") if server.launch.kind.goes_by_open_texts else None
        fetched = analyse_all(server, missing, timeout, {path: text or nothing for path, text in known.texts.items()})
        if fetched.state == "pending":
            self._unjudged.update(missing)
        elif server.diagnostics_signal in ("push", "versioned"):
            kind = server.launch.kind
            said = {path: items for path, items in fetched.own.items() if items or not kind.pushes_false_clean}
            whole = (path for path, items in said.items() if all(item.code != kind.cut_short_code for item in items))
            self._unjudged.update(fetched.documents.keys() - whole)
        for path in missing:
            self._old[path] = diagnostics_of(server, path, fetched.own.get(path, ()), fetched.documents.get(path))

    def _judge_in_replica(
        self, server: Server, paths: Sequence[str], fetched: FileDiagnostics, timeout: Timeout
    ) -> None:
        existing = self._existing_then(paths)
        try:
            if not can_replicate(server):
                raise Refusal("no_server", "it reads the disk")
            # What is found in a new file is new, unless it has moved there.
            if not (any(fetched.own.get(path) for path in existing) or self._removed(server)):
                return
            self._old |= judge_in_replica(
                self._proxy.index, self._call, server, self.baseline, existing, extended(timeout)
            )
        except Refusal as refusal:
            cause = refusal.message.removesuffix(".")
            self._may_be_newer = f"{server.name} could not be shown the earlier files ({cause}), so some may be older"
            # Only a source that is still there can be shown as it was.
            texts, documents = self.baseline.texts, server.documents
            others = (path for path in texts if not (documents.is_source(path) and texts[path] and self._current(path)))
            index, relevant = self._proxy.index, filter(documents.is_relevant, others)
            self._misjudged = includers(index, self._call, server, self.baseline, relevant)
            self._judge_old(server, paths, timeout)

    def _existing_then(self, paths: Sequence[str]) -> list[str]:
        return [path for path in paths if self.baseline.texts.get(path, True) or path in self.baseline.unknown]

    def _removed(self, server: Server) -> list[str]:
        documents = server.documents
        sources = (path for path, text in self.baseline.texts.items() if text and documents.is_source(path))
        return [path for path in sources if not (os.path.isfile(documents.absolute(path)) or self._current(path))]

    def _lacks_disk(self, server: Server) -> bool:
        """Whether open texts are sure not to bring the earlier state back."""
        kind = server.launch.kind
        if kind.checks_files_alone or kind.compiler:
            return False
        settings = (path for path in self.baseline.texts if kind.language.is_settings(path))
        if any(server.is_concerned(path) and self._differs(path) for path in settings):
            return True
        return bool(self._removed(server)) and not kind.goes_by_open_texts

    def _is_misled(self, server: Server, fetched: FileDiagnostics) -> bool:
        """Whether errors were found in both states, of which a file that no open text can hide may be the cause."""
        if not any(_error_count(self._old.get(path, ())) for path, items in fetched.own.items() if items):
            return False
        language, texts = server.launch.kind.language, self.baseline.texts
        modules: set[str] = set()
        for path, text in texts.items():
            is_source = server.documents.is_source(path)
            is_shown = is_source and (text or server.launch.kind.goes_by_open_texts)
            if is_shown or not server.documents.is_relevant(path) or not self._differs(path):
                continue
            if is_source and language.shares_names(self._current(path)) and not server.launch.kind.compiler:
                return True
            modules.add(re.escape(module_of(path)))
        word = re.compile(rf"\b(?:{'|'.join(modules)})\b")
        earlier = (texts.get(path, now) for path, now in fetched.documents.items()) if modules else ()
        naming = (text for text in earlier if text and word.search(text.text))
        return any(word.search(line) for text in naming for line in importing_lines(text.lines).values())

    def _findings(self, server: Server, fetched: FileDiagnostics) -> Iterator[Findings]:
        compiled_before, texts = self.compiled_before or {}, self.baseline.texts
        gone = [path for path in self._old if path in texts and path not in fetched.documents]
        moved = {text.tag: path for path in gone if (text := texts[path]) and self._current(path) is None}
        for path in dict.fromkeys([*fetched.documents, *fetched.compiled, *compiled_before, *gone]):
            now = fetched.documents.get(path) or self._current(path)
            was_at = moved.get(now.tag, path) if now and path in texts and not texts[path] else path
            old_text = now if path in self.baseline.unknown else texts.get(was_at, now)
            items = merged(fetched.own.get(path, ()), fetched.compiled.get(path, ()))
            old = self._old.get(path, []) + diagnostics_of(server, path, compiled_before.get(path, ()), old_text)
            yield Findings(path, was_at, old_text, now, old, diagnostics_of(server, path, items, now) if now else [])

    def _switched_off(
        self, server: Server, fetched: FileDiagnostics, changed: Sequence[str], timeout: Timeout
    ) -> str | None:
        if not (server.launch.kind.inactive_code or server.launch.kind.inactive_token):
            return None
        for path in filter(fetched.documents.__contains__, changed):
            regions = line_map_between(self.baseline.texts[path], fetched.documents[path]).regions
            # A deletion counts for the line that follows it.
            touched = Ranges((each.new_start + 1, max(each.new_end, each.new_start + 1)) for each in regions)
            if unchecked := inactive_among(server, fetched, path, touched, timeout):
                place = f"{self._call.paths.name(path)}:{unchecked.spans[0][0]}"
                return f"{server.name} does not check {place}, which this build's conditions switch off"
        return None

    def _is_no_text(self, server: Server, path: str) -> bool:
        return os.path.isfile(server.documents.absolute(path)) and not self._current(path)

    def _differs(self, path: str) -> bool:
        return tag_if_any(self.baseline.texts[path]) != tag_if_any(self._current(path))

    def _current(self, path: str) -> Document | None:
        return self._proxy.index.document_if_any(self._call, path)


def extended(timeout: Timeout) -> Timeout:
    return Timeout(timeout.seconds * _EXTENSION_FACTOR, timeout.check)


def _is_through_link(server: Server, path: str) -> bool:
    return resolved(server.root, absolute := server.documents.absolute(path)) != absolute


def _error_count(items: Iterable[Diagnostic]) -> int:
    return sum(item.severity == "error" for item in items)
