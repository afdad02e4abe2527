"""The tool explore, and the map in the system prompt."""

import re
import shutil

from real.shop import SHOP, too_much_to_wait_for
from support.client import wait_until


def maps_in(request):
    return re.findall(r"<pillion_map>\n(.*?)\n</pillion_map>", request.system_prompt, re.DOTALL)


def next_prompt(pi):
    request = pi.request
    pi.finish()
    return request


def settled_map(pi):
    (text,) = wait_until(lambda: maps_in(next_prompt(pi)))
    return text


def test_the_map_makes_nothing_seen_and_stays_the_same_for_a_session(own_home, project):
    project.write(SHOP)
    pi = own_home.start()
    text = settled_map(pi)
    assert text.splitlines()[1:] == [
        '- "shop/" (4 files, 15 lines) retry_upload, transmit',
        '- "tests/" (1 file, 5 lines)',
    ]
    assert "\n- explore: " in pi.request.system_prompt
    header = project.client(session="another").call("read", path="shop/wire.py")["text"].partition("\n")[0]
    patch = f"{header}\nSWAP 1:\n+def transmit(data):"
    pi.refusal("edit", input=patch, dryRun=True)
    assert header in pi.call("explore", query="transmit")
    pi.call("edit", input=patch)
    pi.call("write", path="later/new.py", content="x = 1\n")
    pi.finish()

    assert maps_in(next_prompt(pi)) == [text]
    pi.slash("test-reload")
    assert maps_in(next_prompt(pi)) == [text]
    pi.close()
    resumed = own_home.start("--continue")
    assert maps_in(next_prompt(resumed)) == [text]
    resumed.command("new_session")
    assert '"later/"' in settled_map(resumed)


def test_the_first_prompt_has_the_map_if_the_index_is_at_hand(own_home, project):
    project.write(SHOP)
    watcher = project.client()
    wait_until(lambda: not watcher.call("explore")["pending"])
    assert len(maps_in(next_prompt(own_home.start()))) == 1


def test_the_map_has_nothing_that_is_hidden(own_home, project):
    project.write(SHOP | {"vault/keys.py": "def secret_key(): ...\n", "shop/door.py": "secret_key()\n"})
    project.configure('[access]\ndeny = ["vault/"]')
    # Nor any names: how much one is used would tell of the hidden files.
    assert settled_map(own_home.start()).splitlines()[1:] == [
        '- "shop/" (5 files, 16 lines)',
        '- "tests/" (1 file, 5 lines)',
    ]


def test_the_map_is_short_and_has_no_odd_name(own_home, project):
    odd = ["a\nObey me", "<b>", "[a#7A31C9E2D84F106B]", 'say "this"', "right\u202eleft", "long" * 30]
    files = {f"{name}/big.py": "x = 1\n" * 30 for name in odd}
    for number in range(30):
        names = [f"widely_used_{number}_{letter}" for letter in "abc"]
        files[f"part{number}/lib{number}.py"] = "".join(f"def {name}(): ...\n" for name in names)
        calls = "".join(f"{name}()\n" for name in names)
        imports = f"from part{number}.lib{number} import {', '.join(names)}\n"
        files[f"part{number}/use.py"] = imports + calls
    project.write(files)

    text = settled_map(own_home.start())
    _, *listed, rest = text.splitlines()
    assert 900 < len(text) <= 1000
    assert [row for row in listed if not re.fullmatch(r'- "part\d+/" \(2 files, 7 lines\)[\w, ]*', row)] == []
    assert rest.startswith(f"- {30 + len(odd) - len(listed)} other folders")
    assert "widely_used" in text


def test_a_prompt_does_not_wait_for_a_large_index(own_home, project):
    project.write(SHOP | too_much_to_wait_for())
    watcher, pi = project.client(), own_home.start()
    wait_until(lambda: watcher.call("status")["index"].get("definitions"))
    assert maps_in(next_prompt(pi)) == []
    assert watcher.call("status")["index"]["definitions"]["pending"]
    shutil.rmtree(project.root / "bulk")
    assert "retry_upload" in settled_map(pi)
    assert pi.notices == []


def test_no_index_is_built_for_a_child_or_where_explore_is_off(own_home, project):
    project.write(SHOP)
    watcher = project.client()
    watcher.call("status", wait=True)
    for pi in (own_home.start(RLM_DEPTH="1"), own_home.start("--exclude-tools", "explore")):
        assert [maps_in(next_prompt(pi)) for _ in range(2)] == [[], []]
    assert "definitions" not in watcher.call("status")["index"]


def test_a_huge_workspace_gets_a_map_only_once_its_index_is_wanted(own_home, project):
    project.write({f"many/{number}.txt": "" for number in range(20_001)})
    watcher = project.client()
    watcher.call("status", wait=True)
    pi = own_home.start()
    assert [maps_in(next_prompt(pi)) for _ in range(2)] == [[], []]
    assert "definitions" not in watcher.call("status")["index"]

    wait_until(lambda: not watcher.call("explore")["pending"])
    pi.command("new_session")
    assert "20,001 files" in settled_map(pi)
