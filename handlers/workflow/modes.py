"""mode, mode_scaffold and briefing."""

from ...base.errors import InvalidParams, Refusal
from ...workflow.memory.todos import Scope, brief_of
from ...workflow.prompts.mode_files import all_modes, scaffold
from ...workflow.prompts.modes import policy_of
from ...workspace.call import Call
from ..replies.changes import outcome_result
from ..services import Result, Services
from ..tools.modes import ModeParams, ModeScaffoldParams
from ..tools.tool import Params
from .todos import todo_fields

_SCOPES: tuple[Scope, ...] = "session", "project"


def mode(services: Services, call: Call, params: ModeParams) -> Result:
    if params.action == "set":
        if (params.name, params.intensity) == (None, None):
            raise InvalidParams("set needs `name` or `intensity`")
        services.modes.choose(call, params.name, params.intensity, for_project=params.scope == "project")
    elif params.action == "overlay":
        services.modes.overlay(call, params.name or "")
    choice = services.modes.of(call.session.name)
    policy = policy_of(call, choice)
    heading = f"Mode: {choice.name}{', for this task' if choice.overlay else ''}. Intensity: {choice.intensity}."
    result: Result = {"text": f"{heading}\n{policy}", "mode": choice.name, **choice._asdict(), "policy": policy}
    if params.action == "list":
        modes = all_modes(call)
        result["text"] = "\n".join([heading, *(f"{each.name}: {each.description}" for each in modes)])
        result["modes"] = [
            {"name": each.name, "description": each.description, "path": each.path and call.paths.name(each.path)}
            for each in modes
        ]
    return result


def mode_scaffold(services: Services, call: Call, params: ModeScaffoldParams) -> Result:
    outcome = scaffold(call, params.name, params.description, params.policy, dry_run=params.dry_run)
    if outcome.commit:
        call.note(f'To use it, call mode {{"action": "set", "name": "{params.name}"}}.')
    return outcome_result(services, call, outcome)


def briefing(services: Services, call: Call, _params: Params) -> Result:
    memory, choice = services.memory, services.modes.of(call.session.name)
    own: Result = {}
    briefs: list[str] = []
    for scope in _SCOPES:
        try:
            todos = memory.todos.load(call, scope).todos
            briefs.append(brief_of(todos, scope))
            own = own or {"todos": list(map(todo_fields, todos))}
        except Refusal as refusal:
            briefs.append(refusal.message)
            own = own or {"todos": None, "todosProblem": refusal.message}
    sections = {
        "policy": policy_of(call, choice),
        "todos": "\n".join(filter(None, briefs)),
        "ledger": memory.ledger.page(call.session.name).brief(call.paths),
        "memories": memory.facts.brief(),
    }
    text = "\n\n".join(filter(None, sections.values()))
    return {"text": text, "sections": sections, "mode": choice.name, "intensity": choice.intensity, **own}
