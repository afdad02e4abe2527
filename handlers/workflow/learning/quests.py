"""quests."""

import shlex

from ....base.errors import Refusal
from ....base.wording import counted
from ....workflow.quests.pack import Pack, Quest
from ....workflow.quests.packs import PACKS_FOLDER, commands_of, pack_names
from ....workflow.quests.progress import PackProgress
from ....workflow.quests.quests import Quests, QuestStanding, pause_notice
from ....workspace.call import Call
from ...results.workflow.quests import (
    HintResult,
    PacksFields,
    QuestsProgressResult,
    QuestsResult,
    QuestsStateResult,
    ValidPacksResult,
)
from ...services import Services
from ...tools.workflow.learning import QuestsParams

_MARKS = {"done": "[x]", "active": "[ ]", "locked": " - "}


def quests(services: Services, call: Call, params: QuestsParams) -> QuestsResult:
    engine, action = services.quests, params.action
    if action == "validate":
        return _validate(services, call, params.id)
    if action == "start":
        engine.start(call, params.id and _pack_named(call, params.id), reset=params.reset)
    elif action == "stop":
        engine.stop(call)
    if params.client_version is not None:
        engine.compare_versions(call, services.version, params.client_version)
    # A client that only draws the state must not wait for a quest's command.
    standing = engine.standing(call) if params.housekeeping and action == "status" else engine.evaluate(call)
    if action == "hint":
        return _hint(engine, call, standing, params.id)
    if standing.progress:
        _note_untrusted(services, call, standing.progress.name, standing.progress.pack)
    return _status(call, standing)


def _pack_named(call: Call, given: str) -> str:
    names = pack_names(call.workspace.root)
    if given in names:
        return given
    path = call.paths.for_reading(given)
    return next((name for name in names[1:] if path == f"{PACKS_FOLDER}/{name}"), None) or f"{path or '.'}/"


def _validate(services: Services, call: Call, given: str | None) -> ValidPacksResult:
    names = pack_names(call.workspace.root)
    packs = {name: services.quests.load(name) for name in ([_pack_named(call, given)] if given else names[1:] or names)}
    for name, pack in packs.items():
        _note_untrusted(services, call, name, pack)
    lines = [
        f"The pack {name} is valid: {counted(len(pack.quests), 'quest')} in {counted(len(pack.levels), 'level')}."
        for name, pack in packs.items()
    ]
    return {"text": "\n".join(lines), "packs": list(packs)}


def _note_untrusted(services: Services, call: Call, name: str, pack: Pack) -> None:
    if command := next((each for each in commands_of(pack) if not services.receipts.may_run(each)), None):
        where = f", which looks only at the packs in {PACKS_FOLDER}/" if "/" in name else ""
        call.note(f"The pack {name} has commands, such as `{shlex.join(command)}`, that need `pillion trust`{where}.")


def _status(call: Call, standing: QuestStanding) -> QuestsStateResult | QuestsProgressResult:
    names = pack_names(call.workspace.root)
    progress = standing.progress
    fields: PacksFields = {"state": standing.mode, "pack": standing.pack, "packs": names}
    if standing.mode == "paused":
        return {"text": pause_notice(standing.cause or ""), **fields}
    if not progress:
        return {"text": f"Quests are off. `pillion quests start [PACK]` begins one of: {', '.join(names)}.", **fields}
    level, following = progress.open_levels[-1], next(iter(progress.active), None)
    return {
        **fields,
        "text": "\n".join(_lines(progress, following)),
        "level": {"id": level.id, "title": level.title},
        "xp": progress.xp,
        "totalXp": progress.total_xp,
        "finished": progress.is_finished,
        "unlocked": progress.unlocked,
        "quests": [
            {
                "id": quest.id,
                "level": quest.level,
                "title": quest.title,
                "xp": quest.xp,
                "required": quest.required,
                "state": progress.state_of(quest),
            }
            for quest in progress.pack.quests
        ],
        "next": {"id": following.id, "title": following.title, "task": following.task} if following else None,
    }


def _lines(progress: PackProgress, following: Quest | None) -> list[str]:
    finished = ", finished" if progress.is_finished else ""
    lines = [f"{progress.pack.title}: {progress.xp} of {progress.total_xp} XP{finished}"]
    for level in progress.pack.levels:
        lines.append(level.title if level in progress.open_levels else f"{level.title} (locked)")
        lines += [
            f"  {_MARKS[progress.state_of(quest)]} {quest.id}: {quest.title}, {quest.xp} XP"
            + ("" if quest.required else ", optional")
            for quest in progress.pack.quests
            if quest.level == level.id
        ]
    if progress.unlocked:
        lines.append(f"Unlocked: {', '.join(progress.unlocked)}")
    if following:
        lines.append(f"\nNext: {following.title}\n{following.task}".rstrip())
    return lines


def _hint(engine: Quests, call: Call, standing: QuestStanding, wanted: str | None) -> HintResult:
    progress = standing.progress
    if not progress:
        raise Refusal("blocked", _status(call, standing)["text"])
    active = progress.active
    quest = next((each for each in active if wanted in (None, each.id)), None)
    if quest is None:
        known = f"The active quests are: {', '.join(each.id for each in active)}." if active else "All quests are done."
        raise Refusal("not_found", f"{wanted!r} is no active quest. {known}" if wanted else known)
    findings = engine.findings(call, progress, quest)
    checks = [f"  {each.state}: {each.evidence}.{f' {each.next}.' if each.next else ''}" for each in findings]
    return {
        "text": "\n\n".join(filter(None, [quest.title, quest.task, quest.hint, "\n".join(["Checks:", *checks])])),
        "checks": [{"state": each.state, "evidence": each.evidence} for each in findings],
    }
