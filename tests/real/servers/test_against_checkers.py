"""Random changes, with Pillion's three answers held against the language's own checker.

PILLION_TEST_SEED and PILLION_TEST_ROUNDS choose other changes, and more of them.
"""

import functools
import itertools
import os
import random
import shutil
from collections import Counter

import pytest

import install_servers
from support.breakable import GO, PYTHON, TYPESCRIPT, files_of
from support.gated import checks
from support.real_servers import use_server
from support.servers import settled

SEED = os.environ.get("PILLION_TEST_SEED", "1")
ROUNDS = int(os.environ.get("PILLION_TEST_ROUNDS", "21"))
SERVERS = {
    "ty": (PYTHON, install_servers.python),
    "tsc": (TYPESCRIPT, install_servers.typescript_7),
    "typescript-language-server": (TYPESCRIPT, install_servers.typescript_language_server),
    "gopls": (GO, install_servers.gopls),
}


def in_turn(choices, chance):
    """Each once, in a random order, before any comes again."""
    return itertools.chain.from_iterable(chance.sample(choices, len(choices)) for _ in itertools.count())


def in_session(agent, name):
    """A new client for each round would take longer than the round."""
    agent.call = functools.partial(type(agent).call, agent, session=name)
    return agent


def make_change(project, agent, language, letter, change, by_shell):
    """Gives the reply, if a tool made it."""
    path = language.unit_path.replace("@@", letter)
    if change in language.edits:
        old, new = (each.replace("@@", letter) for each in language.edits[change])
        if not by_shell:
            return agent.call("replace", path=path, old=old, new=new)
        return project.write({path: project.text(path).replace(old, new)})
    target = None if change == "remove" else change.replace("@@", letter)
    if not by_shell:
        return agent.edit(path, f"MOVE {target}" if target else "REMOVE")
    project.write({target: project.text(path)} if target else {})
    (project.root / path).unlink()
    if not any((folder := (project.root / path).parent).iterdir()):
        folder.rmdir()
    return None


def restore(project, files):
    shutil.rmtree(project.root / "other", ignore_errors=True)
    now = project.tree()
    for path in now.keys() - files.keys():
        (project.root / path).unlink()
    project.write({path: text for path, text in files.items() if now.get(path) != text.encode()})


def errors_in(diagnostics):
    return {
        (item["path"], item["line"])
        for item in diagnostics["items"]
        if item["severity"] == "error" and item.get("new", True)
    }


@pytest.mark.timeout(900)
@pytest.mark.parametrize("server", SERVERS)
def test_what_the_checker_finds_broken_is_never_called_clean(project, server):
    (language, install), chance = SERVERS[server], random.Random(f"{SEED} {server}")
    files, letters = files_of(language)
    use_server(project, server, install, checks(test=["true"]))
    project.write(files)
    project.git("add", "--all")
    older = set(language.check(project))
    assert len(older) == 1
    routes = in_turn(list(letters), chance)
    changes = in_turn([*language.edits, *language.moves, "remove"], chance)
    ways = in_turn(["tool"] * 7 + ["shell"] * 2 + ["restart"], chance)
    seen, agent = Counter(), project.client()

    for number, route, change, way in zip(range(ROUNDS), routes, changes, ways, strict=False):
        agent = in_session(agent, f"round-{number}")
        agent.call("specGate", objective="Change it")
        reply = make_change(project, agent, language, letters[route], change, way == "shell")
        if way == "restart":
            project.stop()
            agent, reply = in_session(project.client(), f"round-{number}"), None
        quick = reply and settled(agent, reply)
        whole = agent.call("lsp", action="diagnostics")["diagnostics"]
        verdict = agent.call("structuralGate")
        now = set(language.check(project))
        broken = {(path, int(line)) for path, line, _ in now - older}
        case = f"{change} by {way}, reached by {route}: {broken}\n{quick}\n{whole}\n{verdict['text']}"

        assert whole["state"] == "fresh", case
        # Go's compiler does not go on to the importers of a package with errors.
        assert errors_in(whole) >= broken if language is GO and broken else errors_in(whole) == broken, case
        assert verdict["verdict"] == ("failed" if broken else "passed"), case
        if quick:
            assert quick["state"] in ("fresh", "unconfirmed"), case
            assert errors_in(quick) == errors_in(whole) or quick["state"] == "unconfirmed", case
            assert errors_in(quick) <= errors_in(whole), case
            # A move rewrites the import, and what a changed `import *` passes on cannot be followed by names.
            is_far = route in ("crowd", "project") or (route == "star" and change in language.moves)
            assert quick["state"] == "fresh" or is_far, case
        seen[bool(broken), quick and quick["state"]] += 1

        restore(project, files)
        mended = agent.call("lsp", action="diagnostics")["diagnostics"]
        assert errors_in(mended) == set(), case

    assert seen[True, "fresh"] >= ROUNDS // 5 and seen[True, None] and seen[False, "fresh"], seen
