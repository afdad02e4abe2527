"""The workspace's `pillion.toml` over the user's `config.toml`, read again whenever either changes."""

import codecs
import json
import os
import re
import threading
import tomllib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

from attrs import Factory, field, frozen, validators

from ...base.errors import Refusal
from ...base.patterns.ignore_files import IgnoreFile
from ...base.structuring import StrictConverter, StructureError
from ...base.system.files import folders_above, read_file, signature
from ...base.system.folders import home
from ...hashline.document import Document
from ...hashline.notebooks.notebook import default_codec
from ..state.trust import Supplied, Trust, trust_notice
from ..view.access import Rules
from .access import AccessSettings
from .checks import AgentSettings, CheckSettings, GateSettings, LaneSettings
from .languages import LanguageSettings
from .loosening import Loosening, loosenings
from .search import SearchSettings
from .servers import LspSettings

WORKSPACE_SETTINGS = "pillion.toml"
# A cloned repository must not be able to widen what its readers may see, or have a model of its own run.
_USER_ONLY = ("read", "semantic")
_CONVERTER = StrictConverter()
_MAX_BYTES = 2**16
_MAX_DEPTH = 32
_MAX_DOTS = 1000
_ACCESS_TABLE = re.compile(r"(?m)^\s*(?:\[\s*access\b|access\s*[.=])")
_ESCAPING_CODECS = ("punycode", "raw-unicode-escape", "unicode-escape")


@frozen
class DaemonSettings:
    """The `[daemon]` table."""

    idle_seconds: float = field(default=900, validator=validators.gt(0))


@frozen
class DogfoodSettings:
    """The `[dogfood]` table."""

    enabled: bool = False


@frozen
class ReadSettings:
    """The `[read]` table, which only the user's own file may have."""

    folders: list[str] = Factory(list[str])


@frozen
class SemanticSettings:
    """The `[semantic]` table, which only the user's own file may have."""

    model: str | None = None


@frozen(slots=False)
class Settings:
    """Every setting, of one file or of both together."""

    encoding: dict[str, str] = Factory(dict[str, str])
    daemon: DaemonSettings = DaemonSettings()
    read: ReadSettings = ReadSettings()
    access: AccessSettings = Factory(AccessSettings)
    search: SearchSettings = Factory(SearchSettings)
    semantic: SemanticSettings = SemanticSettings()
    languages: dict[str, LanguageSettings] = Factory(dict[str, LanguageSettings])
    lsp: LspSettings = Factory(LspSettings)
    checks: dict[str, list[str] | CheckSettings] = Factory(dict[str, list[str] | CheckSettings])
    gates: GateSettings = Factory(GateSettings)
    agent: AgentSettings = Factory(AgentSettings)
    lanes: LaneSettings = Factory(LaneSettings)
    dogfood: DogfoodSettings = DogfoodSettings()

    def __attrs_post_init__(self) -> None:
        for glob in self.encoding:
            if "{" in glob:
                raise ValueError(f"`encoding` takes ignore-file globs, with no braces: split {glob!r} into entries")
        for name, command in self.checks.items():
            if command == []:
                raise ValueError(f"`checks.{name}` needs a command")
        _ = self._codecs

    @property
    def has_gates(self) -> bool:
        """Whether clients should route prompts and hold a finish."""
        return bool(self.checks) if self.gates.enabled is None else self.gates.enabled

    def codec_for(self, path: str) -> str:
        """The last glob that matches wins."""
        if not self.encoding:
            return default_codec(path)
        relative = path.lstrip("/")
        levels = [os.fsencode(relative), *(os.fsencode(f"{folder}/") for folder in folders_above(relative))]
        for rule, codec in reversed(self._codecs):
            if any(map(rule.ignores, levels)):
                return codec
        return default_codec(path)

    @cached_property
    def _codecs(self) -> list[tuple[IgnoreFile, str]]:
        return [(_encoding_rule(glob), _text_codec(name)) for glob, name in self.encoding.items()]


def _encoding_rule(glob: str) -> IgnoreFile:
    """RE2 matches it, since a repository's glob could keep a backtracking matcher busy for ever."""
    rule = IgnoreFile(os.fsencode(glob), ignore_case=False)
    if rule.is_empty:
        raise ValueError(f"`encoding` has the pattern {glob!r}, which can match nothing")
    return rule


def _text_codec(name: str) -> str:
    """Some of Python's codecs are for host names or escapes. They would change a file's other bytes."""
    with suppress(LookupError, ValueError):
        "a".encode(name, "surrogateescape")
        if (known := codecs.lookup(name).name) not in _ESCAPING_CODECS:
            return known
    raise ValueError(f"`encoding` names {name!r}, which is not a codec for text files")


class SettingsFiles:
    """The two files of settings. A broken one is left out and reported, so that it can be mended through Pillion."""

    def __init__(self, root: str, trust: Trust, announce: Callable[[str], None] = lambda _: None) -> None:
        self.user_path = os.path.join(home("config"), "config.toml")
        self.workspace_path = os.path.join(root, WORKSPACE_SETTINGS)
        self.current = Settings()
        self.problems: list[str] = []
        # What the workspace itself supplies, which is what trust must cover.
        self.from_workspace = Settings()
        self.from_user = Settings()
        self.loosening: dict[Supplied, Loosening] = {}
        # Those of both files hold, so that neither can lift the other's.
        self.access_rules: tuple[Rules, ...] = ()
        self._root = root
        self._trust = trust
        self._announce = announce
        self._lock = threading.Lock()
        self._signatures: object = None
        self._tables: tuple[dict[str, Any], dict[str, Any]] = {}, {}
        self._withheld: list[Supplied] | None = None
        self.refresh()

    def refresh(self) -> Settings:
        with self._lock:
            signatures = signature(self.user_path), signature(self.workspace_path)
            is_changed = signatures != self._signatures
            if is_changed:
                self._read()
                self._signatures = signatures
            withheld = [each for each in self.loosening if not self._trust.covers(each)]
            if is_changed or withheld != self._withheld:
                self._merge(withheld)
            return self.current

    def _read(self) -> None:
        problems: list[str] = []
        rules: list[Rules] = []
        user = _load(self.user_path, problems, rules)
        workspace = _load(self.workspace_path, problems, rules, forbidden=_USER_ONLY)
        self.from_workspace = _CONVERTER.structure(workspace, Settings)
        self.from_user = _CONVERTER.structure(user, Settings)
        self.loosening = {
            _supplied(each, workspace[each.table][each.key]): each
            for each in loosenings(workspace, user, self.from_user)
        }
        rules += self.from_user.access.rules(self._root, self.user_path)
        rules += self.from_workspace.access.rules(self._root, self.workspace_path)
        self.access_rules = tuple(rules)
        self.problems, self._tables = problems, (user, workspace)

    def _merge(self, withheld: list[Supplied]) -> None:
        user, workspace = self._tables
        for table, key, allowed in map(self.loosening.__getitem__, withheld):
            workspace = {**workspace, table: {**workspace[table], key: allowed}}
            if allowed is None:
                del workspace[table][key]
        self.current = _CONVERTER.structure(merged_tables(user, workspace), Settings)
        if withheld and withheld != self._withheld:
            self._announce(trust_notice(withheld))
        self._withheld = withheld


def _supplied(loosening: Loosening, value: object) -> Supplied:
    return Supplied(f"{WORKSPACE_SETTINGS} [{loosening.table}]: {loosening.key} = {json.dumps(value)}")


def _load(path: str, problems: list[str], rules: list[Rules], forbidden: tuple[str, ...] = ()) -> dict[str, Any]:
    """A slip in a file must not lay open what it hides, so a broken one that has `[access]` hides everything."""
    text = ""
    try:
        file = read_file(path, path)
        if file and len(file.data) > _MAX_BYTES:
            raise StructureError(f"it is larger than {_MAX_BYTES >> 10} KiB")
        text = Document(file.data).normalised if file else ""
        # The parser's time and memory grow with the square of a dotted key's length.
        if any(line.count(".") > _MAX_DOTS for line in text.split("\n")):
            raise RecursionError
        table = tomllib.loads(text)
        _check_depth(table, _MAX_DEPTH)
        _CONVERTER.structure(table, Settings)
        for name in forbidden:
            if name in table:
                raise StructureError(f"[{name}] belongs in the user's config.toml")
    except RecursionError:
        problems.append(f"{path} is ignored until it is mended: it is nested more than {_MAX_DEPTH} deep")
    # A number with thousands of digits is a plain ValueError.
    except (Refusal, StructureError, ValueError) as error:
        problems.append(f"{path} is ignored until it is mended: {error}")
    else:
        return table
    if _ACCESS_TABLE.search(text):
        rules.append(Rules(f"{path}, which has `[access]` and cannot be used as it is", hidden=("/",)))
    return {}


def _check_depth(value: object, levels: int) -> None:
    """A server's options take any shape, and all that handles them later is recursive."""
    if levels < 0:
        raise RecursionError
    if isinstance(value, dict):
        value = list(cast(dict[str, object], value).values())
    if isinstance(value, list):
        for each in cast(list[object], value):
            _check_depth(each, levels - 1)


def merged_tables(base: Any, over: Any) -> Any:
    """At every depth. The keys of `over` come last, which lets its `encoding` globs win."""
    if {type(base), type(over)} != {dict}:
        return over
    kept = {key: value for key, value in base.items() if key not in over}
    return kept | {key: merged_tables(base.get(key), value) for key, value in over.items()}
