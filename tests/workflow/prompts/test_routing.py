"""Prompts, protocols and approval boundaries. The expected kinds are model-labelled."""

import pytest

from pillion.workflow.prompts.intent import intent_of
from pillion.workflow.prompts.risky_commands import boundary_of_command
from support.gated import unmet

PROMPTS = {
    "none": [
        "What does parse_row do?",
        "Why is the deploy script so slow?",
        "How do I publish to npm?",
        "Explain the ledger to me",
        "Is it safe to drop the users database?",
        "Where are the secrets read?",
        "Which branch am I on?",
        "Summarize the README",
        "thanks, that looks right",
        "Should we work in parallel here?",
        "Show me the callers of read_row",
        "Tell me why the build fails",
        "Look at the diff and tell me if anything is broken",
        "Research shows this is slow, is that right?",
        "List the steps to build, test and deploy",
        "Stop",
        "Upload size limit should be 10 MB",
        "Read the API key from the environment",
        "On click, publish the draft",
        "When the form is submitted, upload the photo to S3",
        "Feature: upload an avatar from the profile page",
        "Don't change anything, just tell me what fails",
    ],
    "micro-coding": [
        "Fix the typo in the README",
        "fix a typo",
        "Please correct the spelling in docs/intro.md",
        "Add a comment to parse_row",
        "Remove the unused import in app.py",
        "Bump the version to 1.2.3",
        "There's a typo in the README, fix it",
        "Correct the typo 'teh'",
        "Rename the variable tmp to total",
        "Can you fix the indentation in config.yaml?",
    ],
    "coding": [
        "Fix the tokenizer",
        "Implement date parsing",
        "Refactor the parser, but do not deploy",
        "Add a retry to the upload handler",
        "Fix the deploy script",
        "Add a publish button to the editor",
        "The app crashes when the file is empty",
        "Could you add support for YAML?",
        "Write tests for the payment module",
        "Make the tests run in parallel",
        "Add a typo checker to the editor",
        "Improve branch coverage of the lexer",
        "Integrate the Stripe client into checkout",
        "Fix the report generator",
        "Rename secret_key to signing_key everywhere",
        "Implement this PRD: users write posts.\nPublish a post with one click.\nUpload a cover image.",
        "Fix the error that says 'deploy failed'",
        "Update the parser without publishing it",
        "Fix the typo in the README and implement the export",
        "Remove the token refresh loop",
        "Why does it fail? Find out, then fix it.",
        "Fix the bulwark module",
        "Implement login. Users should be able to upload a photo and pay with a card.",
        "Create a form to log in, reset passwords and upload files",
        "Write a script that will build the wheel, sign it and upload it",
        "Fix it, I'll push and deploy later",
        "Upload progress bar is broken",
        "Add export. When a user clicks save, upload the file to S3",
        "Fix the race when two workers write concurrently",
        "Implement fetching the pages in parallel",
        "Create a branch selector dropdown",
        "Add buttons to edit, publish and delete a post",
        "Allow editors to schedule and publish articles",
        "Implement the delete-account endpoint",
        "Implement the spec\nPublish a post with one click",
        "We need a cache for the parser",
        "I need you to speed up the importer",
    ],
    "single-branch": [
        "Switch to the release branch and fix the crash",
        "Create a new branch and add the export",
        "Check out feature/dates",
        "Make a new branch for this and fix the bug",
        "Add the export on a new branch",
    ],
    "ulw": ["ulw: port the parser to Rust", "Migrate the whole test suite with ultrawork", "/ulw finish the importer"],
    "report-research": [
        "Research the state of WebGPU in browsers",
        "Write a report comparing SQLite and DuckDB",
        "Prepare a market analysis of note-taking apps",
    ],
    "parallel-work": [
        "Implement the three importers in parallel",
        "Split this work across three agents",
        "Use four subagents to migrate the packages",
    ],
    "worktree-lane": ["Do the migration in a separate worktree", "Take lane 2", "Create a worktree for the parser"],
    "integration": ["Integrate the lanes", "Merge the verified lanes into one branch"],
    "approval-boundary": [
        "Deploy to production",
        "Fix the bug and deploy it",
        "Publish the package to PyPI",
        "Drop the staging database",
        "Rotate the API keys",
        "Upload the build to S3",
        "Refund the customer",
        "Force push to main",
        "Bump the version to 2 and publish",
        "Switch to main and deploy",
        "Push my changes",
        "git push origin main",
        "When the tests pass, deploy to production",
        "Deploy what is on main",
        "Run the tests, then push to origin",
        "Can you cut a release?",
        "Ship it to staging once CI is green",
        "Update the README\nThen deploy to production",
        "Add a publish button and deploy it",
        "Enable metrics logging and deploy",
        "Read the credentials from .env",
    ],
}
COMMANDS = {
    None: [
        "pytest -q",
        "git commit -m 'npm publish'",
        "echo git push",
        "grep -r 'terraform apply' docs",
        "npm publish --dry-run",
        "rm -rf build node_modules",
        "cat .env.example",
        "git status && git log",
        "echo 'unclosed",
    ],
    "deploy": ["kubectl apply -f app.yaml", "cd infra && terraform apply", "npm run deploy", "./deploy.sh prod"],
    "publish": [
        "git push",
        "npm test && npm publish",
        "bash -c 'cargo publish'",
        "echo $(twine upload dist/*)",
        "uv run twine upload dist/*",
    ],
    "destroy": ["git push --force", "git reset --hard", "sudo rm -rf /var/lib", "psql -c 'DROP TABLE users'"],
    "secrets": ["cat .env", "gh auth token"],
    "upload": ["scp dump.sql me@host:/tmp", "aws s3 cp dump s3://bucket/"],
    "payment": ["stripe refunds create --charge 1"],
}


def test_prompts_route_as_a_person_would_expect():
    expected = {prompt: kind for kind, prompts in PROMPTS.items() for prompt in prompts}
    assert len(expected) >= 60
    assert {prompt: intent_of(prompt).kind for prompt in expected} == expected


def test_commands_that_cross_a_boundary_are_told_from_those_that_name_one():
    expected = {command: boundary for boundary, commands in COMMANDS.items() for command in commands}
    assert {command: boundary_of_command(command) for command in expected} == expected


def test_a_removal_is_judged_by_its_place_and_not_its_spelling(gated, agent):
    harmless = ["build", "{}/build", "'{}/a b/'", "{0}/dist {0}/src/*.pyc"]
    harmful = ["{}", "{}/", "{}/*", "./*", "{}/.git", "./.git/objects", "build/../..", "/tmp/../srv", "{}/build /srv"]
    found = {
        place: agent.call("boundary", command=f"rm -rf {place.format(gated.root)}")["boundary"]
        for place in harmless + harmful
    }
    assert found == dict.fromkeys(harmless) | dict.fromkeys(harmful, "destroy")


@pytest.mark.parametrize(
    ("prompt", "boundary"), [("Update the README\nThen deploy it", "deploy"), ("Let editors draft and publish", None)]
)
def test_a_boundary_that_is_asked_for_is_told_from_one_that_is_described(agent, prompt, boundary):
    assert agent.call("route", prompt=prompt)["boundary"] == boundary


@pytest.mark.parametrize("prompt", ["", "\0", "a " * 500_000, "fix " * 200_000, "`" * 100_000, "(" * 100_000], ids=len)
def test_any_prompt_gets_a_kind(agent, prompt):
    assert agent.call("route", prompt=prompt)["kind"] in PROMPTS


def test_a_question_costs_nothing_and_a_typo_one_call(gated, agent):
    routed = agent.call("route", prompt="What does double do?")
    assert (routed["text"], routed["tools"]) == ("", [])
    verdict = agent.call("structuralGate", reuse=True)
    assert (verdict["mayStop"], verdict["receipts"]) == (True, [])

    assert agent.call("route", prompt="Fix the typo in notes.md")["required"] == []
    agent.edit("notes.md", "SWAP 1:", "+two")
    assert agent.call("structuralGate")["verdict"] == "passed"


@pytest.mark.parametrize("prompt", ["Fix the typo in notes.md", "What does double do?"])
def test_work_that_outgrows_its_prompt_needs_a_spec(gated, agent, prompt):
    agent.call("route", prompt=prompt)
    gated.write({"notes.md": "line\n" * 40})
    verdict = agent.call("structuralGate", reuse=True)
    assert (verdict["kind"], "requires spec_gate" in unmet(verdict)) == ("coding", True)
    agent.call("specGate", action="list")
    assert agent.call("route")["missing"] == ["spec_gate"]
    agent.call("specGate", objective="Write notes")
    assert agent.call("structuralGate")["verdict"] == "passed"


@pytest.mark.parametrize("kind", ["parallel-work", "worktree-lane", "integration"])
def test_an_unfinished_protocol_survives_going_on_and_a_question(agent, kind):
    agent.call("route", kind=kind)
    assert agent.call("route", prompt="How far are you?")["kind"] == "none"
    assert agent.call("route", prompt="continue")["kind"] == kind


def test_a_pass_ends_the_task_and_what_the_person_changes_between_prompts_is_theirs(gated, agent):
    agent.call("route", prompt="Rework the notes")
    agent.call("specGate", objective="Notes", scope=["notes.md"])
    agent.edit("notes.md", "SWAP 1:", "+two")
    agent.call("event", name="agent_end")
    gated.write({"mine.txt": "by hand\n"})
    assert not agent.call("route", prompt="go on")["newTask"]
    verdict = agent.call("structuralGate")
    assert (verdict["verdict"], verdict["changedByOthers"][0]["path"]) == ("passed", "mine.txt")
    routed = agent.call("route", prompt="Implement triple")
    assert (routed["newTask"], routed["missing"]) == (True, ["spec_gate"])


@pytest.mark.parametrize("word", ["yes, go ahead", "Yes, publish it", "Looks good, do that"])
def test_a_boundary_needs_the_persons_word(agent, word):
    assert agent.call("route", prompt="Publish the package")["boundary"] == "publish"
    assert "approval boundary" in unmet(agent.call("structuralGate"))
    assert not agent.call("boundary", command="npm publish")["confirmed"]
    agent.call("structuralGate", outcome="blocked", reason="It awaits your word")
    assert not agent.call("route", prompt="Yes, but do not publish it")["confirmed"]
    assert agent.call("route", prompt=word)["confirmed"]
    assert agent.call("boundary", command="npm publish")["confirmed"]
    assert not agent.call("boundary", command="git reset --hard")["confirmed"]
    assert agent.call("structuralGate")["verdict"] == "passed"


def source(url, confidence="high"):
    return {"url": url, "retrievedAt": "2026-01-02", "claimsUsed": ["A figure"], "confidence": confidence}


@pytest.mark.parametrize(
    ("params", "passes"),
    [
        ({"sources": [source("https://a.example/1"), source("https://b.example/1", "low")]}, True),
        ({"noExternalResearchReason": "Only our own notes"}, True),
        ({"sources": [source("https://a.example/1"), source("https://www.a.example/1#part")]}, False),
        ({"sources": [source("https://a.example/1", "low"), source("https://b.example/1", "low")]}, False),
        ({}, False),
    ],
)
def test_research_needs_two_real_sources_or_a_reason(agent, params, passes):
    agent.call("route", kind="report-research")
    assert agent.call("reportResearchGate", objective="Compare", **params)["passed"] == passes
    assert ("report_research_gate" in agent.call("route")["missing"]) != passes


def test_work_that_is_set_aside_shows_in_the_verdict(agent):
    step = {"currentStep": "parser", "nextStep": "tests", "newWork": "The lexer leaks"}
    assert "newWorkHandling" in agent.refusal("loopTransition", **step).message
    agent.call("loopTransition", **step, newWorkHandling="deferred")
    assert agent.call("structuralGate")["warnings"] == ["Set aside (deferred): The lexer leaks"]
