"""Which params go with which action."""

import pytest

from support.client import wait_until


@pytest.mark.parametrize(
    ("tool", "params", "takers"),
    [
        ("jobs", {"action": "absorb", "id": "1", "force": True}, "clean"),
        ("jobs", {"action": "show", "id": "1", "limit": 5}, "list, grep"),
        ("todo", {"action": "set_status", "id": 1, "status": "done", "force": True}, "update, remove, clear"),
        ("lsp", {"action": "hover", "symbol": "a", "dryRun": True}, "rename, codeAction, format"),
        ("memory", {"action": "forget", "id": 1, "limit": 5}, "list"),
        ("worktreeManage", {"action": "create", "branch": "b", "force": True}, "remove"),
        ("agentOrchestrator", {"action": "deactivate_lane", "wait": True}, "summarize, dispatch"),
    ],
)
def test_a_param_that_the_action_would_ignore_is_refused(agent, tool, params, takers):
    assert agent.refusal(tool, **params).message.endswith(f"but for {takers}.")


def test_a_blank_for_another_actions_param_counts_as_left_out(agent):
    number = agent.call("todo", action="add", text="Keep this")["todo"]["id"]
    todo = agent.call("todo", action="set_status", id=number, status="done", text="", check="")["todo"]
    assert (todo["text"], todo["status"], "check" in todo) == ("Keep this", "done", False)


def test_a_blank_id_does_not_clean_every_job(agent):
    assert agent.refusal("jobs", action="clean", id="", force=True).reason == "not_found"


def test_wrong_params_are_logged_for_the_session_that_sent_them(folder):
    agent = folder.client(options={"events": ["tool_result"]})
    agent.refusal("todo", action="remove", session="mistaken")
    logged = wait_until(lambda: [each for each in agent.notifications if each["method"] == "pillion/didLog"])
    assert (logged[0]["params"]["session"], logged[0]["params"]["data"]["reason"]) == ("mistaken", "params")
