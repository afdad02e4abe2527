"""Which program serves a file, from which root and with which interpreter, and why."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from attrs import Factory, define, frozen

from ...base.errors import Refusal
from ...base.file_names import escaped, is_within, path_in
from ...base.system.files import read_file, signature
from ...base.vcs.roots import REPOSITORY_MARKERS, find_root
from ...base.vcs.worktrees import repository_of
from ...indexers.languages.servers import Language, ServerKind
from ...workspace.settings.files import SettingsFiles
from ...workspace.state.search_path import folders_on_path, place_in_workspace
from ...workspace.state.trust import Supplied, Trust, trust_notice
from .catalogue import Catalogue, without_downloads

# The folders in which asdf, mise, proto and Volta keep their stand-ins for programs.
_SHIM_FOLDERS = ("/shims", "/.volta/bin")
# Globs of the files by which a project has one of them run a program of its own, or download one, and the text that
# does. The stars take in the local files and those of an environment, such as `mise.ci.toml`.
_PINS = (
    (".tool-versions", ""),
    *(
        (place + rest, "")
        for place in ("mise", ".mise", ".config/mise")
        for rest in (".toml", ".*.toml", "rc*.toml", "/*.toml", "/conf.d/*.toml", "/conf.d/*/*.toml")
    ),
    (".rtx*.toml", ""),
    (".prototools*", ""),
    ("package.json", '"volta"'),
)


class Project(NamedTuple):
    """A project's folder, and the file that marks it.

    Both are absolute.
    """

    root: str
    marker: str | None


@frozen
class Launch:
    """Everything that is needed to start one server, bar the environment."""

    kind: ServerKind
    project: Project
    executable: str
    interpreter: str | None

    @property
    def key(self) -> tuple[str, str, str, str | None]:
        return self.kind.name, self.project.root, self.executable, self.interpreter

    @property
    def venv(self) -> str | None:
        folder = os.path.dirname(os.path.dirname(self.interpreter or ""))
        return folder if folder and os.path.isfile(os.path.join(folder, "pyvenv.cfg")) else None

    def describe(self, root: str) -> str:
        interpreter = f", interpreter {shown(root, self.interpreter)}" if self.interpreter else ""
        return f"{self.kind.name} (root {shown(root, self.project.root)}{interpreter})"


@define
class Detection:
    """The servers that could serve a file.

    `launches` are in order of preference. `untrusted` is what was passed over for want of trust.
    """

    kinds: list[ServerKind]
    launches: list[Launch] = Factory(list[Launch])
    untrusted: list[Supplied] = Factory(list[Supplied])
    off: str | None = None
    # The servers that lint and format the file beside these, if its project uses any.
    second: "Detection | None" = None
    # Whether there is a server, or else its absence is worth telling.
    is_expected: bool = False

    def refusal(self, name: str) -> Refusal:
        """Why there is no launch."""
        if self.off:
            return Refusal("no_server", f"Language servers are switched off: {self.off}.")
        if self.untrusted:
            return Refusal("untrusted", f"No language server may run for {name}. {self.trust_notice}")
        if not self.kinds:
            advice = "Settings can add one under [lsp.servers]. `grep` and `outline` need none."
            return Refusal("no_server", f"No language server is set up for files like {name}. {advice}")
        programs = ", ".join(kind.command[0] for kind in self.kinds)
        install = next((f" To install one: {kind.install}" for kind in self.kinds if kind.install), "")
        language = self.kinds[0].language.name
        return Refusal("no_server", f"No {language} server is installed (looked for {programs}).{install}")

    @property
    def trust_notice(self) -> str:
        return trust_notice(self.untrusted)


class Detector:
    """Finds the servers for files.

    For one request: it remembers what it has looked at.
    """

    def __init__(self, root: str, settings: SettingsFiles, trust: Trust, environment: Mapping[str, str]) -> None:
        self.catalogue = Catalogue(root, settings, trust)
        self.off = switched_off(settings, environment)
        self._root = root
        self._trust = trust
        self.environment = environment
        self._search_path = folders_on_path(environment)
        self._projects: dict[tuple[str, tuple[str, ...]], Project] = {}
        self._folders: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        self._configured: dict[tuple[str, str], bool] = {}
        self._detections: dict[object, Detection] = {}

    def detect(self, path: str) -> Detection:
        serving = self.catalogue.serving(path)
        kinds = [kind for kind in serving if not kind.is_second]
        if self.off:
            return Detection(kinds, off=self.off, is_expected=any(map(self._is_expected, kinds)))
        extension = os.path.splitext(path)[1]
        seconds = [kind for kind in serving if kind.is_second and self._is_configured(kind, path)]
        key = extension, *((kind.name, self.project_of(path, kind.language)) for kind in (*kinds, *seconds))
        detection = self._detections.get(key)
        if detection is None:
            withheld = [each for kind, each in self.catalogue.withheld if extension in kind.language.ids]
            detection = self._detections[key] = self._detection(path, kinds, withheld)
            detection.second = self._detection(path, seconds, []) if seconds else None
        return detection

    def _detection(self, path: str, kinds: list[ServerKind], untrusted: list[Supplied]) -> Detection:
        launches = [
            each for kind in kinds for each in self._launches(kind, self.project_of(path, kind.language), untrusted)
        ]
        # The project's own copy of any server comes before one from PATH, unless settings chose.
        launches.sort(
            key=lambda each: each.kind.name not in self.catalogue.chosen and not self._is_supplied(each.executable)
        )
        return Detection(
            kinds, launches, untrusted, is_expected=bool(launches or untrusted) or any(map(self._is_expected, kinds))
        )

    def _is_expected(self, kind: ServerKind) -> bool:
        return not kind.language.is_optional or kind.name in self.catalogue.chosen

    def _is_configured(self, kind: ServerKind, path: str) -> bool:
        """A linter that a project does not use would only bury an edit's errors."""
        if not kind.configured_by or kind.name in self.catalogue.chosen:
            return True
        folder = os.path.dirname(os.path.join(self._root, path))
        if (key := (kind.name, folder)) not in self._configured:
            above = upwards(self._root, folder)
            self._configured[key] = any(
                file_matches(f"{each}/{name}", text) for each in above for name, text in kind.configured_by
            )
        return self._configured[key]

    def project_of(self, path: str, language: Language) -> Project:
        folder, markers, passed = os.path.dirname(os.path.join(self._root, path)), language.markers, list[str]()
        # A folder with no marker belongs to the project of the one above, which is mostly known.
        while (project := self._projects.get((folder, markers))) is None:
            passed.append(folder)
            if not folder.startswith(f"{self._root}/") or any(os.access(f"{folder}/{n}", os.F_OK) for n in markers):
                project = find_project(self._root, folder, language)
                break
            folder = os.path.dirname(folder)
        self._projects |= {(each, markers): project for each in passed}
        return project

    def setting_of(self, path: str, language: Language) -> Launch:
        """A file's project and interpreter, whether or not a server may run there. It is not for starting."""
        kind = next(each for each in self.catalogue.every_kind if each.language.name == language.name)
        project = self.project_of(path, language)
        return Launch(kind, project, "", next(self._interpreters(kind, project, ""), None))

    def supplied_for(self, kind: ServerKind, project: Project) -> list[Supplied]:
        """All that this server would run or fetch of the workspace's choosing, given trust."""
        if not (executables := list(self._executables(kind, project))):
            return []
        runs_interpreter = kind.interpreter and kind.interpreter.is_run
        programs = executables + (list(self._interpreters(kind, project, executables[0])) if runs_interpreter else [])
        supplied = [self._as_supplied(program) for program in programs if self._is_supplied(program)]
        return [*supplied, *filter(None, (self._code_run_by(kind, project), self._downloads_of(kind, project)))]

    def _launches(self, kind: ServerKind, project: Project, untrusted: list[Supplied]) -> Iterator[Launch]:
        def allowed(program: str) -> bool:
            if self._is_supplied(program) and not self._trust.covers(self._as_supplied(program)):
                untrusted.append(self._as_supplied(program))
                return False
            return True

        if (downloads := self._downloads_of(kind, project)) and not self._trust.covers(downloads):
            kind = without_downloads(kind)
        for executable in self._executables(kind, project):
            if (code := self._code_run_by(kind, project)) and not self._trust.covers(code):
                untrusted.append(code)
                return
            if not (self._is_vouched_for(kind) or allowed(executable)):
                continue
            found = list(self._interpreters(kind, project, executable))
            is_run = kind.interpreter and kind.interpreter.is_run
            interpreter = next((each for each in found if not is_run or allowed(each)), None)
            # Told of no interpreter, the server would find the untrusted one by itself.
            if interpreter or not found:
                yield Launch(kind, project, executable, interpreter)

    def _code_run_by(self, kind: ServerKind, project: Project) -> Supplied | None:
        if kind.runs:
            return self._in_repository_of(project, f"{kind.name}, which runs {kind.runs}")
        if variable := kind.interpreter and kind.interpreter.import_path:
            listed = self.environment.get(variable)
            folders = listed.split(os.pathsep) if listed else []
            if any(not os.path.isabs(each) or place_in_workspace(self._root, each) for each in folders):
                return self._in_repository_of(
                    project, f"{kind.name}, which runs this repository's modules on {variable}"
                )
        # The server need not be a shim itself: it may run `node` or `go` in the project's folder.
        if any(folder.endswith(_SHIM_FOLDERS) for folder in self._search_path):
            pins = (name for above in upwards(self._root, project.root) for name in _pins_in(above))
            if name := next(pins, None):
                return self._in_repository_of(project, f"{kind.name}, with the programs that {escaped(name)} chooses")
        return None

    def _downloads_of(self, kind: ServerKind, project: Project) -> Supplied | None:
        return kind.downloads and self._in_repository_of(project, f"{kind.name}, to download {kind.downloads.what}")

    def _in_repository_of(self, project: Project, label: str) -> Supplied:
        """Trust in a workspace does not extend to a repository that is cloned inside it."""
        if project.root == self._root:
            return Supplied(label)
        nested = find_root(project.root)
        is_repository = any(os.path.lexists(os.path.join(nested, marker)) for marker in REPOSITORY_MARKERS)
        if not is_repository or is_within(self._root, nested) or repository_of(nested) == repository_of(self._root):
            return Supplied(label)
        place = path_in(self._root, nested)
        # Another clone in the same place has another origin.
        return Supplied(f"{label}, in the nested repository {place}", (f"{place}/.git/config",))

    def _is_vouched_for(self, kind: ServerKind) -> bool:
        return kind.name in self.catalogue.vouched_for and "/" in kind.command[0]

    def _executables(self, kind: ServerKind, project: Project) -> Iterator[str]:
        name = os.path.expanduser(kind.command[0])
        if "/" in name:
            places = [os.path.normpath(os.path.join(self._root, name))]
        else:
            places = (f"{folder}/{name}" for folder in self._program_folders(kind.language, project))
        for program in filter(_is_executable, places):
            if kind.only_if:
                witness = os.path.join(os.path.dirname(os.path.realpath(program)), kind.only_if[0])
                if os.path.exists(witness) and not file_matches(witness, kind.only_if[1]):
                    continue
            yield program
            if not self._is_supplied(program):
                return

    def _program_folders(self, language: Language, project: Project) -> list[str]:
        key = project.root, language.program_folders
        folders = self._folders.get(key)
        if folders is None:
            own = (f"{above}/{each}" for above in upwards(self._root, project.root) for each in key[1])
            every = [*(each for each in own if os.access(each, os.F_OK)), *self._search_path]
            folders = self._folders[key] = list(dict.fromkeys(each.rstrip("/") for each in every))
        return folders

    def _interpreters(self, kind: ServerKind, project: Project, executable: str) -> Iterator[str]:
        if (rule := kind.interpreter) is None:
            return
        places = [f"{above}/{each}" for above in upwards(self._root, project.root) for each in rule.in_project]
        places += (f"{folder.rstrip('/')}/{name}" for folder in self._search_path for name in rule.on_path)
        if rule.above_server:
            places += (f"{above}/{rule.above_server}" for above in _parents(os.path.realpath(executable)))
        for program in (each for each in places if os.access(each, os.F_OK) and os.path.isfile(each)):
            yield program
            if not self._is_supplied(program):
                return

    def _is_supplied(self, program: str) -> bool:
        """Being on PATH is no excuse, except in a home folder, where users keep their own programs."""
        if os.path.dirname(program) in self._search_path:
            return self._trust.program(program) is not None
        return is_within(program, self._root)

    def _as_supplied(self, program: str) -> Supplied:
        return self._trust.program(program) or Supplied(path_in(self._root, program), (program,))


def find_project(root: str, folder: str, language: Language) -> Project:
    markers = (
        Project(above, marker)
        for above in upwards(root, folder)
        for name in language.markers
        if os.access(marker := f"{above}/{name}", os.F_OK)
    )
    if (nearest := next(markers, None)) is None:
        return Project(root, None)
    groups = (
        Project(above, marker)
        for above in upwards(root, nearest.root)
        for name, pattern in language.groups
        if file_matches(marker := f"{above}/{name}", pattern)
    )
    return [nearest, *groups][-1]


def switched_off(settings: SettingsFiles, environment: Mapping[str, str]) -> str | None:
    if not settings.current.lsp.enabled:
        return "[lsp] has `enabled = false`"
    if environment.get("PILLION_LSP") == "off":
        return "PILLION_LSP is `off`"
    depth = environment.get("RLM_DEPTH", "").strip()
    return "this is a child agent (RLM_DEPTH is above 0)" if depth.isdecimal() and depth.strip("0") else None


def shown(root: str, absolute: str) -> str:
    return escaped(path_in(root, absolute)) or "."


@lru_cache(maxsize=1024)
def upwards(root: str, folder: str) -> tuple[str, ...]:
    return tuple(each for each in (folder, *_parents(folder)) if is_within(each, root))


def _pins_in(folder: str) -> Iterator[str]:
    for pattern, text in _PINS:
        # Trust goes by the first name, which a `mise.local.toml` beside `mise.toml` should not change.
        names = sorted(glob.glob(pattern, root_dir=folder), key=lambda name: (len(name), name))
        yield from (name for name in names if file_matches(f"{folder}/{name}", text))


def _parents(path: str) -> Iterator[str]:
    while (parent := os.path.dirname(path)) != path:
        yield parent
        path = parent


def _is_executable(path: str) -> bool:
    return "\0" not in path and os.access(path, os.X_OK) and os.path.isfile(path)


def file_matches(file: str, pattern: str) -> bool:
    return (found := signature(file)) is not None and _text_matches(file, pattern, found)


@lru_cache(maxsize=512)
def _text_matches(file: str, pattern: str, _signature: object) -> bool:
    with suppress(Refusal):
        return (read := read_file(file, file)) is not None and re.search(pattern.encode(), read.data) is not None
    return False
