"""A copy of the workspace as it was, with a server of its own, for what an open text cannot stand in for.

A server finds modules and settings on disk. So a file that has been removed, one that was not there yet, and an
earlier configuration can only be shown to it in another folder.
"""

import hashlib
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from weakref import WeakKeyDictionary

from attrs import evolve

from ...base.errors import Refusal
from ...base.file_names import is_within
from ...base.system.files import folders_above, read_file
from ...base.vcs.roots import REPOSITORY_MARKERS
from ...base.waiting import Timeout
from ...workspace.call import Call
from ...workspace.view.view import View
from ..client.handshake import Handshake
from ..client.server import Server
from ..detection.detection import Project
from ..detection.packages import path_file_lines
from ..workspace_index import WorkspaceIndex
from .baseline import Baseline
from .fetching import Diagnostic, analyse_all, diagnostics_of

_MAX_FILES = 50_000
_LEFT_OVER_SECONDS = 3600
_REST_OF_PATH = r"[^\s\"',;]*"
# These servers are outside the pool's count.
_ONE_AT_A_TIME = threading.Lock()
# For each running server, the digest of the last state that was judged in its stead, and the findings by path.
_LAST = WeakKeyDictionary[Server, tuple[bytes, dict[str, list[Diagnostic]]]]()


def can_replicate(server: Server) -> bool:
    """Not for a server that would build the whole project again, or whose silence says nothing."""
    return server.diagnostics_signal in ("pull", "tsserver") and not server.launch.kind.compiler


def judge_in_replica(
    index: WorkspaceIndex, call: Call, server: Server, baseline: Baseline, paths: Sequence[str], timeout: Timeout
) -> dict[str, list[Diagnostic]]:
    """What these files' diagnostics were. A change's reply, `lsp diagnostics` and the gate mostly ask the same."""
    earlier_files = _EarlierFiles(index, call, server, baseline)
    digest, found = _LAST.get(server, (b"", {}))
    found = dict(found) if digest == earlier_files.digest else {}
    if missing := [path for path in paths if path not in found]:
        with _replica_of(call, server, earlier_files, timeout) as replica:
            fetched = analyse_all(replica, missing, timeout, {})
            if fetched.state == "pending" or replica.signals.complaint != server.signals.complaint:
                raise Refusal("server_failed", str(fetched.doubt))
            for path in missing:
                found[path] = diagnostics_of(replica, path, fetched.own.get(path, ()), fetched.documents.get(path))
        _LAST[server] = earlier_files.digest, found
    return {path: found[path] for path in paths}


class _EarlierFiles:
    """The files that the server reads, as they were: the baseline's, and the others as they are now."""

    def __init__(self, index: WorkspaceIndex, call: Call, server: Server, baseline: Baseline) -> None:
        self._documents = documents = server.documents
        unsaved = {each.path: each.text for each in call.workspace.view.unsaved() if not os.path.isabs(each.path)}
        self._texts = unsaved | {path: text for path, text in baseline.texts.items() if path not in baseline.unknown}
        self.changed = [documents.absolute(path) for path in baseline.texts]
        present = (*index.listed_under(call, ""), *server.ignored.sizes, *self._texts)
        self.paths = sorted({*filter(documents.is_relevant, present), *documents.links.known})
        if len(self.paths) > _MAX_FILES:
            raise Refusal("limit", f"{len(self.paths):,} files are too many to copy")
        digest = hashlib.sha256()
        for path, content in self:
            digest.update(repr((path, len(content))).encode())
            digest.update(os.fsencode(content))
        self.digest = digest.digest()

    def __iter__(self) -> Iterator[tuple[str, bytes | str]]:
        """Each path with its bytes, or with the place that it is a link to."""
        for path in self.paths:
            absolute = self._documents.absolute(path)
            if os.path.islink(absolute):
                yield path, os.path.realpath(absolute)
            elif path not in self._texts:
                with suppress(Refusal):
                    if file := read_file(absolute, path):
                        yield path, file.data
            elif text := self._texts[path]:
                yield path, text.data


@contextmanager
def _replica_of(call: Call, server: Server, earlier_files: _EarlierFiles, timeout: Timeout) -> Generator[Server]:
    """Its paths are those of the workspace. The copy and its server are gone afterwards."""
    with ExitStack() as cleanup:
        if not timeout.until(lambda seconds: _ONE_AT_A_TIME.acquire(timeout=seconds)):
            raise Refusal("limit", "another earlier state is being checked")
        cleanup.callback(_ONE_AT_A_TIME.release)
        try:
            scratch = _scratch_folder(os.path.join(call.workspace.cache_folder, "replicas"))
            cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
            copy = _Copy(server, os.path.join(scratch, os.path.basename(server.root)))
            copy.check_nothing_leads_back(earlier_files.changed)
            copy.fill(earlier_files, timeout)
        except OSError as error:
            raise Refusal("io", f"no copy of the workspace could be made: {error}") from None
        launch, project = server.launch, server.launch.project
        marker = project.marker and copy.place(project.marker)
        launch = evolve(launch, project=Project(copy.place(project.root), marker))
        handshake = Handshake(launch, server.root, scratch, copy.environment(call))
        replica = Server(launch, copy.root, View(copy.root, call.workspace.settings), handshake)
        cleanup.callback(replica.process.wait, 5)
        cleanup.callback(replica.process.kill, "was stopped")
        replica.await_start(timeout)
        yield replica


def _scratch_folder(parent: str) -> str:
    os.makedirs(parent, mode=0o700, exist_ok=True)
    # A daemon that is killed leaves one behind.
    for entry in list(os.scandir(parent)):
        with suppress(OSError):
            if entry.stat().st_mtime < time.time() - _LEFT_OVER_SECONDS:
                shutil.rmtree(entry.path)
    return os.path.realpath(tempfile.mkdtemp(dir=parent))


class _Copy:
    """A copy of the workspace's sources in a scratch folder.

    Whatever leads into the workspace must lead into the copy, or the server would see today's files after all.
    """

    def __init__(self, server: Server, root: str) -> None:
        self._server, self._original, self.root = server, server.root, root
        self._language = server.launch.kind.language

    def place(self, absolute: str) -> str:
        is_ours = is_within(absolute, self._original) and not self._is_installed(absolute)
        return self.root + absolute.removeprefix(self._original) if is_ours else absolute

    def check_nothing_leads_back(self, changed: Sequence[str]) -> None:
        """Refuses if the server would reach a changed file by a path that cannot be turned to the copy."""
        kind, project = self._server.launch.kind, self._server.launch.project.root
        if self._original in repr((kind.options, kind.settings, kind.environment)):
            raise Refusal("no_server", "its settings name the workspace's folder")
        # A project's own folders are searched before those of its environment.
        folders = () if self._can_redirect else {*self._folders_in_path_files()} - {project, f"{project}/src"}
        if any(is_within(path, folder) for folder in folders for path in changed):
            raise Refusal("no_server", "an editable install leads it to today's")

    def fill(self, earlier_files: _EarlierFiles, timeout: Timeout) -> None:
        projects, links = {""}, dict[str, str]()
        os.makedirs(self.place(self._server.launch.project.root), exist_ok=True)
        for path, content in earlier_files:
            timeout.check()
            os.makedirs(os.path.dirname(target := os.path.join(self.root, path)), exist_ok=True)
            if isinstance(content, str):
                links[target] = self.place(content)
                continue
            if self._language.is_settings(path):
                projects.add(os.path.dirname(path))
                content = self._with_paths_turned(path, content)
            with open(target, "xb") as file:
                file.write(content)
        self._link_packages(projects)
        links = dict(self._other_folders(earlier_files.paths)) | links
        # Last, so that nothing is written through one.
        for link, place in links.items():
            with suppress(FileExistsError, FileNotFoundError):
                os.symlink(place, link)

    def environment(self, call: Call) -> dict[str, str]:
        environment = dict(call.environment)
        if self._language.path_files:
            variable = self._language.path_files[1]
            places = environment.get(variable, "").split(":")
            places += self._folders_in_path_files() if self._can_redirect else ()
            environment[variable] = ":".join(self.place(place) for place in places if place)
        return {name: value for name, value in environment.items() if value or name in call.environment}

    @property
    def _can_redirect(self) -> bool:
        """The variable comes before the standard library, so an interpreter that is run could run what it names."""
        interpreter = self._server.launch.kind.interpreter
        return not (interpreter and interpreter.is_run)

    def _folders_in_path_files(self) -> Iterator[str]:
        """Those of the workspace's own, which an editable install has put on the import path."""
        places = path_file_lines(self._language, self._server.package_folders)
        return (place for place in places if self.place(place) != place)

    def _with_paths_turned(self, path: str, settings: bytes) -> bytes:
        """An absolute path into the workspace must lead into the copy, and a relative one out of it where it led."""

        def turned(found: re.Match[str]) -> str:
            if os.path.isabs(found[0]):
                return self.place(found[0])
            place = os.path.normpath(os.path.join(self._original, os.path.dirname(path), found[0]))
            is_there = os.path.exists(place.partition("*")[0]) or os.path.exists(f"{place}.json")
            return place if is_there and not is_within(place, self._original) else found[0]

        paths = rf"(?<![\w./-])(?:\.\./|{re.escape(self._original)}){_REST_OF_PATH}"
        return os.fsencode(re.sub(paths, turned, os.fsdecode(settings)))

    def _other_folders(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Links to the folders that no copied file lies in, such as a framework's generated types."""
        copied = {"", *(folder for path in paths for folder in folders_above(path))}
        for folder in copied:
            with suppress(OSError), os.scandir(os.path.join(self._original, folder)) as entries:
                for entry in entries:
                    path = os.path.join(folder, entry.name)
                    if entry.is_dir(follow_symlinks=False) and not (path in copied or entry.name in REPOSITORY_MARKERS):
                        yield os.path.join(self.root, path), entry.path

    def _link_packages(self, projects: Iterable[str]) -> None:
        """Each by itself, since a package of the workspace's own is a link among them."""
        names = [name for name in self._language.package_folders if name[0] not in "{/"]
        waiting = [os.path.join(project, name) for project in projects for name in names]
        for folder in waiting:
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(f"{self._original}/{folder}") as entries:
                os.makedirs(f"{self.root}/{folder}", exist_ok=True)
                for entry in entries:
                    if entry.name.startswith("@") and not entry.is_symlink():
                        waiting.append(f"{folder}/{entry.name}")
                    elif not os.path.lexists(link := f"{self.root}/{folder}/{entry.name}"):
                        os.symlink(self.place(os.path.realpath(entry.path)), link)

    def _is_installed(self, absolute: str) -> bool:
        parts = absolute.removeprefix(self._original).split("/")
        return "site-packages" in parts or any(name in parts for name in self._language.package_folders)
