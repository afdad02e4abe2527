"""What a task owes follows from what it did, so a wrong guess about its prompt does no harm."""

import pytest

from support.gated import BAD, GOOD, RUN_TEST, checks, unmet

GUESSES = ["Deploy it", "Implement the export", "Do it on a new branch", "Split this across three agents", "Why?"]


def stop(agent):
    return agent.call("structuralGate", reuse=True)


@pytest.mark.parametrize("prompt", [*GUESSES, "ulw: port it"])
def test_a_turn_that_did_nothing_is_never_held(gated, agent, prompt):
    agent.call("route", prompt="Fix double")
    agent.call("write", path="app.py", content=BAD)
    assert not stop(agent)["mayStop"]
    agent.call("route", prompt=prompt)
    agent.call("read", path="app.py")
    verdict = stop(agent)
    assert (verdict["mayStop"], verdict["idle"], verdict["changed"], verdict["receipts"]) == (True, True, [], [])


@pytest.mark.parametrize("has_given_up", [False, True])
def test_a_failure_is_shown_until_a_later_verdict(gated, name, has_given_up):
    def shown():
        return next(
            (each["verdict"], each["outdated"]) for each in agent.call("sessions")["sessions"] if each["name"] == name
        )

    agent = gated.client(session=name)
    agent.call("route", prompt="Fix double")
    agent.call("write", path="app.py", content=BAD)
    assert [stop(agent)["mayStop"] for _ in range(3 if has_given_up else 1)][-1] == has_given_up
    for prompt in ("Implement the export", "Continue", "Why?", "Continue"):
        agent.call("route", prompt=prompt)
        verdict = stop(agent)
        assert (verdict["mayStop"], verdict["earlier"], shown()) == (True, "failed", ("failed", False))
    agent.call("write", path="app.py", content=f"# Mended.\n{GOOD}")
    assert shown() == ("failed", True)
    assert (stop(agent)["verdict"], shown()) == ("passed", ("passed", False))
    agent.call("route", prompt="Continue")
    assert "earlier" not in stop(agent)


def test_nor_is_the_first_one_after_gates_were_switched_on(gated, name):
    gated.configure("")
    agent = gated.client(session=name)
    agent.call("write", path="app.py", content=BAD)
    gated.configure(checks(test=RUN_TEST))
    agent.call("route", prompt="Why?")
    assert stop(agent)["idle"]


def test_a_command_is_judged_only_where_there_is_work_to_answer_for(gated, agent):
    gated.write({"app.py": BAD})
    asking = gated.client(session=f"asks-{gated.text('unique.txt')}")
    asking.call("route", prompt="Do the tests pass?")
    asking.call("check", name="test")
    assert stop(asking)["idle"]
    agent.call("route", prompt="continue")
    agent.call("event", name="tool_result", tool="bash")
    assert not stop(agent)["mayStop"]


@pytest.mark.parametrize("prompt", GUESSES)
def test_a_small_change_owes_only_its_checks(agent, prompt):
    assert agent.call("route", prompt=prompt)["required"] == []
    agent.edit("notes.md", "SWAP 1:", "+two")
    verdict = stop(agent)
    assert (verdict["verdict"], verdict["kind"]) == ("passed", "micro-coding")


def test_research_is_not_held_for_a_check_that_was_failing_anyway(gated, name):
    gated.write({"app.py": BAD})
    agent = gated.client(session=name)
    agent.call("route", prompt="Write a report on caches")
    agent.call("reportResearchGate", objective="Caches", noExternalResearchReason="Our notes")
    assert stop(agent)["verdict"] == "unverified"
    agent.call("specGate", objective="Mend", acceptanceCriteria=[{"text": "It passes", "check": "test"}])
    assert stop(agent)["verdict"] == "failed"


def test_a_spec_is_no_longer_owed_once_the_change_has_shrunk(gated, agent):
    agent.call("route", prompt="Rework the notes")
    gated.write({"notes.md": "line\n" * 40})
    assert "requires spec_gate" in unmet(stop(agent))
    gated.write({"notes.md": "line\n"})
    assert (stop(agent)["verdict"], agent.call("route")["missing"]) == ("passed", [])


def test_a_named_protocol_binds_and_one_that_the_model_takes_up_does_not(agent):
    agent.call("route", prompt="Hilf mir?")
    assert "agent_orchestrator" in agent.call("protocol", kind="parallel-work")["tools"]
    assert "agent_orchestrator" in agent.call("route")["tools"]
    agent.edit("notes.md", "SWAP 1:", "+two")
    assert stop(agent)["verdict"] == "passed"
    assert agent.call("route", prompt="ulw: port it")["missing"] == ["spec_gate", "ulw_harness"]
    assert "ulw_harness" in agent.call("route", prompt="Also add a test", steering=True)["tools"]
    agent.edit("notes.md", "SWAP 1:", "+three")
    assert "requires ulw_harness" in unmet(stop(agent))


def test_a_switch_by_the_shell_owes_the_guard_only_if_it_brings_other_commits(own_gated):
    own_gated.git("switch", "--quiet", "--create", "other")
    own_gated.write({"theirs.txt": "x\n"})
    own_gated.commit()
    own_gated.git("switch", "--quiet", "main")
    agent = own_gated.client(session="switches")
    agent.call("route", prompt="Fix the typo")
    own_gated.git("switch", "--quiet", "--create", "fresh")
    assert agent.call("structuralGate")["verdict"] == "passed"
    own_gated.git("switch", "--quiet", "other")
    assert "requires branch_switch_guard" in unmet(stop(agent))
    own_gated.git("switch", "--quiet", "main")
    agent.call("branchSwitchGuard", targetBranch="other")
    assert stop(agent)["verdict"] == "passed"
    agent.call("specGate", objective="A second task in the same turn")
    own_gated.git("switch", "--quiet", "main")
    assert "requires branch_switch_guard" in unmet(stop(agent))


def test_steering_widens_the_offer_and_hides_no_change(gated, name):
    agent = gated.client(session=name)
    agent.call("route", prompt="Fix the typo")
    agent.call("write", path="app.py", content=BAD)
    assert "branch_switch_guard" in agent.call("route", prompt="Do it on a new branch", steering=True)["tools"]
    routed = agent.call("route", prompt="How far are you?", steering=True)
    assert (routed["kind"], routed["newTask"], stop(agent)["mayStop"]) == ("single-branch", False, False)


@pytest.mark.parametrize("prompt", ["Add a todo to write the changelog", "Notiere bitte ein Todo für später"])
def test_a_todo_that_was_only_noted_fails_no_task(agent, prompt):
    agent.call("route", prompt=prompt)
    agent.call("todo", action="add", text="Write the changelog")
    agent.call("boundary", command="ls")
    assert stop(agent)["idle"]
    agent.call("route", prompt="Was steht in den Notizen?")
    agent.edit("notes.md", "SWAP 1:", "+two")
    agent.call("todo", action="add", text="Tell the team", later=True)
    step = agent.call("todo", action="add", text="Tidy up")["todo"]["id"]
    assert [each["what"] for each in stop(agent)["unmet"]] == [f"todo {step} is pending: Tidy up"]
    agent.call("todo", action="update", id=step, later=True)
    verdict = stop(agent)
    assert (verdict["verdict"], "Write the changelog" in verdict["warnings"][0]) == ("passed", True)


def test_checks_that_lack_trust_are_named_at_the_start_and_not_blamed_on_the_agent(own_gated):
    own_gated.write({"pillion.toml": checks(theirs=RUN_TEST)})
    agent = own_gated.client(session="untrusted")
    assert agent.call("route", prompt="Fix the typo")["untrusted"] == ["theirs"]
    agent.edit("notes.md", "SWAP 1:", "+two")
    verdict = stop(agent)
    assert (verdict["verdict"], verdict["unmet"], len(verdict["doubts"])) == ("unverified", [], 1)


def test_a_verdict_about_other_content_is_outdated(agent):
    agent.call("write", path="app.py", content=BAD)
    assert agent.call("structuralGate")["verdict"] == "failed"
    assert "outdated" not in agent.call("specGate", action="list")["text"]
    agent.call("undo")
    assert agent.call("specGate", action="list")["text"].endswith("failed, outdated")


def test_a_turn_goes_on_through_a_second_task(agent):
    agent.call("route", prompt="Add triple")
    agent.edit("notes.md", "SWAP 1:", "+two")
    assert agent.call("structuralGate")["verdict"] == "passed"
    agent.call("specGate", objective="More")
    agent.call("write", path="app.py", content=GOOD + BAD)
    assert not stop(agent)["mayStop"]


@pytest.mark.parametrize("objective", ["port the parser\n  with tests\n  and docs", "파서가 왜 느린가요?"])
def test_ulw_binds_whatever_its_objective_looks_like_and_gives_a_title(gated, name, objective):
    def title():
        return next(each["title"] for each in agent.call("sessions")["sessions"] if each["name"] == name)

    agent = gated.client(session=name)
    assert agent.call("route", prompt=f"ulw: {objective}")["named"] == "ulw"
    assert "long task" in title()
    agent.call("ulwHarness", action="start", objective="Port it", plan=["First this"])
    assert title() == "Port it"
