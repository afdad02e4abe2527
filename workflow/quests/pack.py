"""A pack of quests: a folder of Markdown files with YAML front matter, and perhaps a `pack.yaml`."""

import graphlib
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from attrs import Factory, field, frozen, validators

from ...base.errors import InvalidParams, Refusal
from ...base.structuring import StrictConverter, StructureError
from ..checks.check import Check, parse_check

T = TypeVar("T")

MANIFEST = "pack.yaml"
_FRONT_MATTER = re.compile(r"(---[ \t]*\n.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_HINT = re.compile(r"^#+ +Hints?\b.*$", re.IGNORECASE | re.MULTILINE)
_ID = re.compile(r"\w[\w.-]{0,63}")
_CONVERTER = StrictConverter()


@frozen
class _FrontMatter:
    """The YAML at the top of a quest's file."""

    id: str
    level: int | str
    title: str
    checks: list[str | dict[str, Any]]
    xp: int = field(default=10, validator=validators.ge(0))
    required: bool = True
    prereqs: list[str] = Factory(list[str])
    unlocks: list[str] = Factory(list[str])


@frozen
class _LevelEntry:
    """A level, as `pack.yaml` writes it."""

    id: int | str
    title: str
    unlocks: list[str] = Factory(list[str])


@frozen
class _Manifest:
    """The content of `pack.yaml`."""

    title: str | None = None
    levels: list[_LevelEntry] = Factory(list[_LevelEntry])


class Level(NamedTuple):
    """A stage of a pack. It is complete when its required quests are."""

    id: str
    title: str
    unlocks: list[str]


class Quest(NamedTuple):
    """One small task, with the checks that show it done."""

    id: str
    level: str
    title: str
    xp: int
    required: bool
    prereqs: list[str]
    unlocks: list[str]
    checks: list[Check]
    task: str
    hint: str
    file: str


class Pack(NamedTuple):
    """A set of quests in levels. Both lists are in the order of play."""

    title: str
    levels: list[Level]
    quests: list[Quest]


def parse_pack(name: str, texts: Mapping[str, str], tools: Collection[str] | None) -> Pack:
    """`texts` are by file name. `tools` are what may be unlocked, if that is to be checked. Raises `malformed`."""
    manifest, quests, problems = _Manifest(), list[Quest](), list[tuple[str, str]]()
    for file, text in texts.items():
        try:
            if file == MANIFEST:
                manifest = _structured(text, _Manifest)
            else:
                quests.append(_quest(file, text))
        except (InvalidParams, StructureError) as error:
            problems.append((file, str(error)))
    numbers = sorted({quest.level for quest in quests if quest.level.isdecimal()}, key=lambda each: (len(each), each))
    levels = [Level(str(each.id), each.title, each.unlocks) for each in manifest.levels]
    pack = Pack(manifest.title or name, levels or [Level(each, f"Level {each}", []) for each in numbers], quests)
    # A file that could not be read would make every reference to it dangle.
    problems = problems or [*_duplicates(pack), *_dangling(pack, tools)] or list(_cycle(pack))
    if problems:
        lines = (f"{file}: {problem}" for file, problem in problems)
        raise Refusal("malformed", "\n".join([f"The pack {name} is broken:", *lines]))
    places = {level.id: place for place, level in enumerate(pack.levels)}
    return pack._replace(quests=sorted(quests, key=lambda quest: places[quest.level]))


def _quest(file: str, text: str) -> Quest:
    if not (parts := _FRONT_MATTER.match(text)):
        raise StructureError("it must start with front matter, between two lines of `---`")
    given = _structured(parts[1], _FrontMatter)
    if not _ID.fullmatch(given.id):
        raise StructureError("`id` must be up to 64 letters, digits, dots and dashes")
    if not given.checks:
        raise StructureError("`checks` is empty, so nothing would verify the quest")
    if not (title := " ".join(given.title.split())):
        raise StructureError("`title` is empty")
    checks = [parse_check(written, f"checks[{index}]") for index, written in enumerate(given.checks)]
    task, *hints = map(str.strip, _HINT.split(parts[2]))
    head = given.id, str(given.level), title, given.xp, given.required, given.prereqs, given.unlocks
    return Quest(*head, checks, task, "\n\n".join(hints), file)


def _structured(text: str, kind: type[T]) -> T:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError
    from ruamel.yaml.events import AliasEvent

    reader: Any = YAML(typ="safe", pure=True)
    try:
        # A few lines of aliases can stand for gigabytes, and packs are read before they are trusted.
        if any(isinstance(event, AliasEvent) for event in list(reader.parse(text))):
            raise StructureError("YAML aliases are not supported. Put a value that starts with `*` in quotes")
        data = reader.load(text)
    except MarkedYAMLError as error:
        marked: Any = error
        raise StructureError(f"line {marked.problem_mark.line + 1} is not valid YAML: {marked.problem}") from None
    except (YAMLError, RecursionError, TypeError, ValueError) as error:
        raise StructureError(f"it is not valid YAML: {' '.join(str(error).split())}") from None
    return _CONVERTER.structure({} if data is None else data, kind)


def _duplicates(pack: Pack) -> Iterator[tuple[str, str]]:
    files: dict[str, str] = {}
    for quest in pack.quests:
        if (first := files.setdefault(quest.id, quest.file)) != quest.file:
            yield quest.file, f"`id` {quest.id} is also that of {first}"
    ids = [level.id for level in pack.levels]
    yield from ((MANIFEST, f"`levels` has {each} twice") for each in dict.fromkeys(ids) if ids.count(each) > 1)


def _dangling(pack: Pack, tools: Collection[str] | None) -> Iterator[tuple[str, str]]:
    ids, levels = {quest.id for quest in pack.quests}, {level.id for level in pack.levels}
    for quest in pack.quests:
        if quest.level not in levels:
            yield quest.file, f"`level` {quest.level} is not among the `levels` of {MANIFEST}"
        yield from (
            (quest.file, f"`prereqs` has {each}, which is no quest") for each in quest.prereqs if each not in ids
        )
    for level in pack.levels:
        if not any(quest.level == level.id for quest in pack.quests):
            yield MANIFEST, f"`levels` has {level.id}, which has no quest"
    unlocks = [(quest.file, tool) for quest in pack.quests for tool in quest.unlocks]
    for file, tool in unlocks + [(MANIFEST, tool) for level in pack.levels for tool in level.unlocks]:
        if tools is not None and tool not in tools:
            yield file, f"`unlocks` has {tool}, which is no tool for models. `pillion tools` lists them"


def _cycle(pack: Pack) -> Iterator[tuple[str, str]]:
    """A quest also waits for the required ones of every earlier level."""
    places = {level.id: place for place, level in enumerate(pack.levels)}
    waits_for = {
        quest.id: [*quest.prereqs, *(q.id for q in pack.quests if q.required and places[q.level] < places[quest.level])]
        for quest in pack.quests
    }
    try:
        graphlib.TopologicalSorter(waits_for).prepare()
    except graphlib.CycleError as error:
        cycle: list[str] = error.args[1][::-1]
        file = next(quest.file for quest in pack.quests if quest.id in cycle and set(quest.prereqs) & set(cycle))
        yield file, f"`prereqs` makes a cycle: {' waits for '.join(cycle)}"
