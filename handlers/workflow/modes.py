"""mode, mode_scaffold and briefing."""

from ...base.errors import InvalidParams, Refusal
from ...workflow.memory.todos import Scope, brief_of
from ...workflow.prompts.mode_files import all_modes, scaffold
from ...workflow.prompts.modes import policy_of
from ...workspace.call import Call
from ..replies.changes import outcome_result
from ..results.files import ChangeResult
from ..results.memory import SessionTodosFields
from ..results.modes import BriefingResult, ModeResult, SectionsFields
from ..services import Services
from ..tools.modes import ModeParams, ModeScaffoldParams
from ..tools.tool import Params
from .todos import todo_fields


def mode(services: Services, call: Call, params: ModeParams) -> ModeResult:
    if params.action == "set":
        if (params.name, params.intensity) == (None, None):
            raise InvalidParams("set needs `name` or `intensity`")
        services.modes.choose(call, params.name, params.intensity, for_project=params.scope == "project")
    elif params.action == "overlay":
        services.modes.overlay(call, params.name or "")
    choice = services.modes.of(call.session.conversation)
    policy = policy_of(call, choice)
    heading = f"Mode: {choice.name}{', for this task' if choice.overlay else ''}. Intensity: {choice.intensity}."
    result: ModeResult = {
        "text": f"{heading}\n{policy}",
        "mode": choice.name,
        "base": choice.base,
        "overlay": choice.overlay,
        "intensity": choice.intensity,
        "policy": policy,
    }
    if params.action == "list":
        modes = all_modes(call)
        result["text"] = "\n".join([heading, *(f"{each.name}: {each.description}" for each in modes)])
        result["modes"] = [
            {"name": each.name, "description": each.description, "path": each.path and call.paths.name(each.path)}
            for each in modes
        ]
    return result


def mode_scaffold(services: Services, call: Call, params: ModeScaffoldParams) -> ChangeResult:
    outcome = scaffold(call, params.name, params.description, params.policy, dry_run=params.dry_run)
    if outcome.commit:
        call.note(f'To use it, call mode {{"action": "set", "name": "{params.name}"}}.')
    return outcome_result(services, call, outcome)


def briefing(services: Services, call: Call, _params: Params) -> BriefingResult:
    memory, choice = services.memory, services.modes.of(call.session.conversation)
    own_brief, own = _todos_of(services, call, "session")
    project_brief, _ = _todos_of(services, call, "project")
    sections: SectionsFields = {
        "policy": policy_of(call, choice),
        "todos": "\n".join(filter(None, [own_brief, project_brief])),
        "ledger": memory.ledger.page(call.session.conversation).brief(call.paths),
        "memories": memory.facts.brief(),
    }
    text = "\n\n".join(filter(None, [sections["policy"], sections["todos"], sections["ledger"], sections["memories"]]))
    return {"text": text, "sections": sections, "mode": choice.name, "intensity": choice.intensity, **own}


def _todos_of(services: Services, call: Call, scope: Scope) -> tuple[str, SessionTodosFields]:
    """In words and in fields."""
    try:
        todos = services.memory.todos.load(call, scope).todos
    except Refusal as refusal:
        return refusal.message, {"todos": None, "todosProblem": refusal.message}
    return brief_of(todos, scope), {"todos": list(map(todo_fields, todos))}
