"""Protocols, and the commands that cross an approval boundary."""

import os

import pytest

from pillion.workflow.prompts.protocols import PROTOCOLS
from pillion.workflow.prompts.risky_commands import boundaries_of_script
from support.gated import unmet

COMMANDS = {
    None: [
        "pytest -q",
        "git commit -m 'npm publish'",
        "echo git push",
        "grep -r 'terraform apply' docs",
        "npm publish --dry-run",
        "rm -rf build node_modules",
        "cat .env.example",
        "cp a .env.sample; cat src/auth/token.py id_rsa.pub",
        "echo .env >> .gitignore",
        "grep -A 3 process.env src; jq .key a.json",
        "ls -l .env && docker compose --env-file .env config -q 2>&1",
        "git status && git log",
        "echo 'unclosed",
        *("curl -F file=@a.png localhost:3000/upload", "command -v dropdb", "git -C a clean -nfd", "bash -n deploy.sh"),
        *("rsync -a --exclude .env . ../b", "rg KEY -g '!**/.env'", "sed -e s/a/b/ -e s/c/process.env/ a.js"),
        *("uv run --frozen mypy deploy.py", "python deploy_test.py", "terraform plan -destroy", "git add . ':!.env'"),
        *("git restore --staged .", "git restore -S a.py", "git checkout main", "git checkout -b fix-it", "git stash"),
        *("git checkout main --", "git checkout --theirs -- a.py", "git switch -c fix", "git switch --force-create a"),
        *("git stash pop", "git stash push -m 'drop it'", "git worktree remove ../a", "git worktree add -f ../a"),
        *(
            "git rm -rf --cached .",
            "git rm -f a.py",
            "git branch -d old",
            "git commit -m 'git restore .'",
            "git restore -h",
        ),
        *("(cd .. && make) && rm -rf build", "rm -rf build; cd ..", "cd a && make && cd .. && rm -rf a"),
        *("cd /tmp && rm -rf a", "pushd /srv; popd; rm -rf a", "git checkout $(git merge-base a b)", "git --help push"),
        *('rm -rf "$PWD/build"', "rm -rf $PWD_OLD", "find . -name '*.pyc' -delete", "pillion grep .env"),
    ],
    "deploy": [
        *("kubectl apply -f app.yaml", "cd infra && terraform apply", "npm run deploy", "./deploy.sh prod"),
        *("python3 scripts/deploy.py", "bash -x deploy.sh", "./deploy-prod.sh", "npx wrangler@latest deploy"),
        *("helm -n web upgrade app .", "pnpm exec vercel --prod", "uv run --with boto3 deploy.py"),
    ],
    "publish": [
        *("jj git push", "sudo -u ci git push", "/usr/bin/env git push", "timeout -s KILL 9 git push -u origin fix"),
        *("pnpm --filter web publish", "yarn npm publish", "docker compose push", "docker buildx build --push ."),
        "git push",
        "npm test && npm publish",
        "bash -c 'cargo publish'",
        "echo $(twine upload dist/*)",
        "uv run twine upload dist/*",
    ],
    "destroy": [
        *("git push --force", "git reset --hard", "sudo rm -rf /var/lib", "psql -c 'DROP TABLE users'"),
        *("git push -uf origin main", "git push -d origin old", "git clean --force"),
        *("git restore .", "git restore a.py", "git restore -SW .", "git restore --staged --worktree src"),
        *("git checkout -- .", "git checkout .", "git checkout HEAD -- gone.py", "git checkout --theirs ."),
        *("git checkout -f", "git checkout main --force", "git switch --discard-changes main", "git switch -f main"),
        *("git stash drop", "git worktree remove --force ../a", "git worktree remove ../a -ff", "git rm -rf ."),
        *("git checkout-index -af", "git read-tree -u --reset HEAD", "git submodule deinit -f a", "git branch -df old"),
        *("git -C 'a b' restore .", "git submodule foreach --recursive 'git reset --hard'", "git checkout '*.py'"),
        *('rm -rf "$PWD"', 'rm -rf "${PWD:?}"/*', "rm -rf $(pwd)/.git", 'rm -rf "$(git rev-parse --show-toplevel)"'),
        *("git diff --name-only | xargs git restore", "git ls-files -m | xargs git checkout --"),
        *(
            "git checkout $(git diff --name-only)",
            "git checkout HEAD src/{a,b}.py",
            "cd .. && rm -rf app",
            "cd; rm -rf a",
            "cd /srv && sh -c 'rm -r a'",
        ),
        *("rm -rf `pwd`", "rm -rf .[!.]*", "find . -mindepth 1 -delete"),
    ],
    "secrets": [
        *("cat .env", "gh auth token", "echo K=1 > .env", "echo K=1>>'api/.env.local'", "cat <<E > .env\nK=1\nE"),
        *("sed -i s/a/b/ .env", "grep KEY .env", "cp /tmp/k tls/server.key", "rm ~/.ssh/id_ed25519", "git add .env"),
        *("pillion read .env", "pillion grep KEY web/.env"),
        *("git show HEAD:.env", "wc -l < .env", "cat .env*", "ls !(a|b) <<E; echo 1 > .env\nx\nE"),
    ],
    "upload": ["scp dump.sql me@host:/tmp", "aws s3 cp dump s3://bucket/", "aws s3 cp --recursive a s3://b"],
    "payment": ["stripe refunds create --charge 1"],
}


def test_commands_that_cross_a_boundary_are_told_from_those_that_name_one():
    expected = {
        command: [boundary] if boundary else [] for boundary, commands in COMMANDS.items() for command in commands
    }
    assert {command: boundaries_of_script(command) for command in expected} == expected


def test_a_removal_is_judged_by_its_place_and_not_its_spelling(gated, agent):
    harmless = ["build", "{}/build", "'{}/a b/'", "{0}/dist {0}/src/*.pyc"]
    harmful = ["{}", "{}/", "{}/*", "./*", "{}/.git", "./.git/objects", "build/../..", "/tmp/../srv", "{}/build /srv"]
    found = {
        place: agent.call("boundary", command=f"rm -rf {place.format(gated.root)}")["boundary"]
        for place in harmless + harmful
    }
    assert found == dict.fromkeys(harmless) | dict.fromkeys(harmful, "destroy")
    commands = "git checkout app.py", "git checkout -b app.py", "git checkout absent"
    assert [agent.call("boundary", command=each)["boundary"] for each in commands] == ["destroy", None, None]


def test_a_command_is_judged_in_the_folder_that_it_runs_in(gated, agent):
    gated.write({"web/lib/x.js": "", "web/.npmrc": "_authToken=FAKE\n"})
    through_home = f"~/{os.path.relpath(gated.root, gated.env['HOME'])}"
    expected = {
        "cd web && git checkout lib/x.js": "destroy",
        "git -C web -c a=b -C lib checkout x.js": "destroy",
        "git checkout app.py gone.py -q": "destroy",
        "cd web && cat .npmrc": "secrets",
        f"cd {through_home}/web; cat .npmrc": "secrets",
        "git -C web diff .npmrc": "secrets",
        "(cd web); cat .npmrc": None,
        f"cd {gated.root} && rm -rf build": None,
        f"cd {through_home} && rm -rf build": None,
    }
    assert {each: agent.call("boundary", command=each)["boundary"] for each in expected} == expected


@pytest.mark.parametrize(
    ("prompt", "boundary"), [("Update the README\nThen deploy it", "deploy"), ("Let editors draft and publish", None)]
)
def test_a_boundary_that_is_asked_for_is_told_from_one_that_is_described(agent, prompt, boundary):
    assert agent.call("route", prompt=prompt)["boundary"] == boundary


@pytest.mark.parametrize(
    "prompt",
    ["", "\0", "a " * 500_000, "fix " * 200_000, "`" * 100_000, "(" * 100_001, "가" * 99_999, "\ud800"],
    ids=len,
)
def test_any_prompt_gets_a_kind(agent, prompt):
    assert agent.call("route", prompt=prompt)["kind"] in PROTOCOLS


def test_a_question_costs_nothing_and_a_typo_one_call(gated, agent):
    routed = agent.call("route", prompt="What does double do?")
    assert (routed["text"], routed["tools"]) == ("", ["memory", "todo", "protocol"])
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
    assert (routed["newTask"], "spec_gate" in routed["tools"], routed["missing"]) == (True, True, [])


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
