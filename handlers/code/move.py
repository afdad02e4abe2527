"""move."""

import os
from collections.abc import Iterator, Sequence

from ...base.errors import InvalidParams, Refusal
from ...base.wording import counted, listed, printable
from ...proxy.navigation.bare_names import check_new_module, whole_name, whole_target
from ...proxy.refactor.python.definition_moves import DefinitionMove
from ...workflow.prompts.secret_files import secret_at
from ...workspace.call import Call
from ...workspace.commit.pending import Pending
from ...workspace.commit.transaction import Outcome
from ...workspace.operations.moving import plan_moves
from ...workspace.operations.planning import carry_out
from ..replies.moves import MoveFollower
from ..results.files import MoveResult
from ..services import Services
from ..tools.files import MoveParams

# More sources than this would crowd the warnings out of the reply.
_MAX_NAMED = 2


def move(services: Services, call: Call, params: MoveParams) -> MoveResult:
    sources, target = _whole_paths(services, call, params)
    if params.symbols:
        return _move_definitions(services, call, sources, target, params.symbols, dry_run=params.dry_run)
    follower, places = MoveFollower(services, call), list[tuple[str, str]]()

    def plan(pending: Pending) -> None:
        places[:] = plan_moves(call, pending, sources, target)

    outcome = carry_out(call, plan, follower.follow, dry_run=params.dry_run)
    summary = _summary(call, outcome, places)
    return {**follower.result(outcome, *summary), "references": follower.fields()}


def _whole_paths(services: Services, call: Call, params: MoveParams) -> tuple[list[str], str]:
    """The sources and the target, with what bare names leave out."""
    sources = {name: whole_name(services.proxy.index, call, name) for name in sources_of(params)}
    for name, whole in sources.items():
        # The guard for secrets has seen only the name that was given.
        if whole != name and secret_at(whole, call.paths.folder):
            raise Refusal("blocked", f"{name} would mean {whole}, a secret file. Nothing was changed. Give its path.")
    target, *others = sorted({whole_target(call, name, whole, params.target) for name, whole in sources.items()})
    if others:
        raise Refusal(
            "ambiguous", f"The target may be {listed([target, *others])}. Nothing was changed. Give the paths."
        )
    if params.symbols:
        check_new_module(services.proxy.index, call, params.target, target)
    return list(sources.values()), target


def _summary(call: Call, outcome: Outcome, places: Sequence[tuple[str, str]]) -> Iterator[str]:
    moved, name = [change.before.path for change in outcome.changes if change.moved_to is not None], call.paths.name
    verb = "Moved" if outcome.commit else "This would move"
    if len(places) > _MAX_NAMED:
        yield f"{verb} {counted(len(moved), 'file')} into {name(os.path.dirname(places[0][1])) or '.'}/."
        return
    for old, new in places:
        count = "" if old in moved else f" ({counted(sum(path.startswith(f'{old}/') for path in moved), 'file')})"
        yield f"{verb} {name(old)} to {name(new)}{count}."


def sources_of(params: MoveParams) -> list[str]:
    if bool(params.source) == bool(params.sources):
        raise InvalidParams("give either `source` or `sources`")
    if params.symbols == []:
        raise InvalidParams("`symbols` must not be empty. To move whole files, leave it out")
    return [params.source] if params.source else list(dict.fromkeys(params.sources or ()))


def _move_definitions(
    services: Services, call: Call, sources: Sequence[str], target: str, symbols: Sequence[str], *, dry_run: bool
) -> MoveResult:
    follower, names = MoveFollower(services, call), list(dict.fromkeys(symbols))
    if len(sources) > 1 or not all(name.isidentifier() for name in names):
        raise InvalidParams("`symbols` must be the names of definitions at the top level of one `source`")

    def plan(pending: Pending) -> None:
        follower.take(DefinitionMove(services.proxy.index, call, pending, sources[0], target, names).plan())

    outcome = carry_out(call, plan, dry_run=dry_run)
    what = listed(f"`{name}`" for name in names)
    summary = f"{'Moved' if outcome.commit else 'This would move'} {what} to {printable(target)}."
    return {**follower.result(outcome, summary), "references": follower.fields()}
