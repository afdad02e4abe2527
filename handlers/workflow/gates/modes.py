"""mode, mode_scaffold, briefing and answer."""

from ....base.errors import InvalidParams, Refusal
from ....workflow.gates.answer_guard import guard_answer
from ....workflow.memory.todos import Scope, brief_of
from ....workflow.prompts.answers import facts_of_prompt
from ....workflow.prompts.mode_files import all_modes, remove, scaffold
from ....workflow.prompts.mode_texts import LANGUAGE, REWRITE
from ....workflow.prompts.modes import policy_of, usable_mode
from ....workspace.call import Call
from ...replies.changes import outcome_result
from ...results.files import ChangeResult
from ...results.workflow.memory import SessionTodosFields
from ...results.workflow.modes import AnswerResult, BriefingResult, ModeResult, SectionsFields
from ...services import Services
from ...tools.workflow.modes import AnswerParams, BriefingParams, ModeParams, ModeScaffoldParams
from ..memory.todos import todo_fields


def mode(services: Services, call: Call, params: ModeParams) -> ModeResult:
    if params.action == "set":
        if (params.name, params.intensity) == (None, None):
            raise InvalidParams("set needs `name` or `intensity`")
        services.modes.choose(call, params.name, params.intensity, for_project=params.scope == "project")
    elif params.action == "overlay":
        services.modes.overlay(call, params.name or "")
    elif params.action == "remove":
        remove(call, params.name or "")
        services.modes.forget(call, params.name or "")
    choice = services.modes.of(call.session.conversation)
    policy = policy_of(call, choice)
    heading = f"Mode: {choice.name}{', for now' if choice.overlay else ''}. Intensity: {choice.intensity}."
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


def briefing(services: Services, call: Call, params: BriefingParams) -> BriefingResult:
    # It is asked for before an agent's first step, which may well be its shell's.
    services.gates.starts.begin(call, may_wait=True)
    if params.prompt is not None:
        services.modes.follow(call, params.prompt)
    memory, choice = services.memory, services.modes.of(call.session.conversation)
    own_brief, own = _todos_of(services, call, "session")
    project_brief, _ = _todos_of(services, call, "project")
    sections: SectionsFields = {
        "policy": policy_of(call, choice),
        "language": LANGUAGE.format(language) if (language := call.settings.agent.language) else "",
        "todos": "\n".join(filter(None, [own_brief, project_brief])),
        "ledger": memory.ledger.page(call.session.conversation).brief(call.paths),
        "memories": memory.facts.brief(),
    }
    text = "\n\n".join(str(each) for each in sections.values() if each)
    return {
        "text": text,
        "sections": sections,
        "mode": choice.name,
        "base": choice.base,
        "intensity": choice.intensity,
        **own,
    }


def answer(services: Services, call: Call, params: AnswerParams) -> AnswerResult:
    session = call.session.conversation
    mode = usable_mode(call, services.modes.of(session).base)
    prompt = services.modes.last_prompt(session) if params.prompt is None else facts_of_prompt(params.prompt)
    lacks = guard_answer(services.gates, services.receipts, call, mode, prompt, params.text)
    rows = "\n".join(f"- {each[0].upper()}{each[1:]}." for each in lacks)
    tools = {"receipts": "check", "recorded": "report_research_gate"}
    return {
        "text": REWRITE.format(mode=mode.name, lacks=rows) if lacks else "The answer may go through.",
        "lacks": lacks,
        "tools": [tools[each.fact] for each in mode.sections if lacks and each.fact in tools],
    }


def _todos_of(services: Services, call: Call, scope: Scope) -> tuple[str, SessionTodosFields]:
    """In words and in fields."""
    try:
        todos = services.memory.todos.load(call, scope).todos
    except Refusal as refusal:
        return refusal.message, {"todos": None, "todosProblem": refusal.message}
    return brief_of(todos, scope), {"todos": list(map(todo_fields, todos))}
