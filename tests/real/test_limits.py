"""Each stated limit, from both sides, in a daemon whose memory is capped."""

import json
import resource

import pytest

from support.client import TIMEOUT_SECONDS
from support.notebooks import code, notebook, picture

MIB = 2**20
CAP = 2048 * MIB


@pytest.fixture
def agent(project):
    agent = project.client()
    resource.prlimit(agent.call("status")["pid"], resource.RLIMIT_DATA, (CAP, CAP))
    yield agent
    assert agent.call("status")["pid"]


@pytest.mark.parametrize("line", [b"x" * 63 + b"\n", b"x"], ids=["code", "one line"])
def test_a_file_of_64_mib(project, agent, line):
    body = b"first\n" + line * ((64 * MIB - 64) // len(line))
    project.write({"big.txt": body.ljust(64 * MIB, b"y")})
    assert agent.call("grep", pattern="first")["matches"][0]["line"] == 1
    agent.edit("big.txt", "SWAP 1:", "+FIRST")
    assert project.bytes("big.txt") == (b"FIRST" + body[5:]).ljust(64 * MIB, b"y")
    assert agent.refusal("edit", input=agent.patch("big.txt", "SWAP 1:", "+longer")).reason == "too_large"
    agent.call("undo")
    project.write({"big.txt": body.ljust(64 * MIB + 1, b"y")})
    assert agent.refusal("read", path="big.txt").reason == "too_large"
    assert "big.txt" in agent.call("grep", pattern="first")["text"]


def test_running_out_of_memory_is_told_and_loses_nothing(project, agent):
    rest = b"\n" * (64 * MIB - 5)
    project.write({"big.txt": b"first" + rest})
    patch = agent.patch("big.txt", "SWAP 1:", "+FIRST")
    resource.prlimit(agent.call("status")["pid"], resource.RLIMIT_DATA, (CAP // 2, CAP // 2))
    refusal = agent.refusal("edit", input=patch)
    assert (refusal.reason, "too little memory" in refusal.message) == ("too_large", True)
    assert (project.bytes("big.txt") == b"first" + rest, agent.call("history")["commits"]) == (True, [])
    agent.call("write", path="small.txt", content="It still works.\n")


def test_a_message_of_128_mib(project, agent):
    def write(size):
        message = {"jsonrpc": "2.0", "id": "big", "method": "pillion/write", "params": {"path": "a", "content": "a"}}
        body = json.dumps(message).encode().ljust(size)
        agent.send_bytes(b"Content-Length: %d\r\n\r\n%b" % (size, body))
        return agent.stray_replies.get(timeout=TIMEOUT_SECONDS)

    assert write(128 * MIB + 1)["error"]["data"]["reason"] == "too_large"
    assert project.tree() == {}
    assert write(128 * MIB)["result"]["commit"]


def test_a_thousand_patterns_of_8_kib(project, agent):
    patterns = [f"{number:04}".ljust(8192, "x") for number in range(1000)]
    project.write({"a.txt": f"{patterns[777]}\n"})
    assert len(agent.call("grep", pattern=patterns[777])["matches"]) == 1
    assert len(agent.call("multiGrep", patterns=[each[:64] for each in patterns])["matches"]) == 1
    assert agent.refusal("grep", pattern=f"{patterns[0]}x").reason == "too_large"
    assert agent.refusal("multiGrep", patterns=["a"] * 1001).reason == "too_large"
    assert "Send fewer" in agent.refusal("multiGrep", patterns=patterns).message


def test_ten_thousand_open_requests(project, agent):
    project.configure('[checks]\nslow = {command = ["sleep", "600"], needs_trust = false}\n')
    waiting = [agent.start("pillion/check", {"name": "slow"}) for _ in range(10_001)]
    assert waiting[-1].exception(TIMEOUT_SECONDS).reason == "limit"
    for each in reversed(waiting):
        agent.notify("$/cancelRequest", {"id": each.id})
    assert {each.exception(TIMEOUT_SECONDS).code for each in waiting[:-1]} == {-32800}


def test_a_plan_of_5000_items_and_20000_globs(agent):
    items = [{"id": str(n), "files": [f"p{n}/{name}/*.py" for name in "abcd"]} for n in range(5001)]
    assert agent.refusal("parallelWorkPlan", items=items).reason == "too_large"
    assert len(agent.call("parallelWorkPlan", items=items[:-1])["lanes"]) == 5000


def test_a_move_past_20000_files_or_100_mib_or_200_folders_deep(project, agent):
    project.write({f"many/{number}": "" for number in range(20_001)})
    project.write({"heavy/a": bytes(50 * MIB), "heavy/b": bytes(50 * MIB), "heavy/c": "x"})
    project.write({"deep/" * 201 + "a": ""})
    for source, cause in [("many", "20,000 files"), ("heavy", "100 MiB"), ("deep", "200 folders")]:
        refusal = agent.refusal("move", source=source, target="there")
        assert (refusal.reason, cause in refusal.message) == ("too_large", True)
    assert not (project.root / "there").exists()
    (project.root / "heavy/c").unlink()
    assert len(agent.call("move", source="heavy", target="there", dryRun=True)["files"]) == 2
    assert len(agent.call("move", source="deep/" * 201 + "a", target="new/.")["files"]) == 1
    assert (project.root / "new/a").is_file()


def test_a_notebook_of_10000_cells_and_10_mb_of_pictures(project, agent):
    def with_source(source):
        return notebook(code(source), *(code(f"x = {number}", picture(250)) for number in range(9999)))

    project.write({"a.ipynb": with_source("first = 1")})
    agent.edit("a.ipynb", "SWAP 2:", "+first = 2")
    is_right = project.text("a.ipynb") == with_source("first = 2")
    assert is_right


def test_a_question_of_100000_characters(project, agent):
    project.write({"a.py": "def reconcile_ledger():\n    pass\n", "b.py": "def other():\n    pass\n"})
    frames = "".join(f'  File "/srv/lib/m{number}.py", line {number}, in step_{number}\n' for number in range(3000))
    report = f"reconcile_ledger fails\n{frames}"
    assert agent.call("explore", query=report[:100_000])["results"][0]["name"] == "reconcile_ledger"
    assert agent.refusal("explore", query=report[:100_001]).reason == "too_large"


def test_a_structural_pattern_of_8_kib_and_a_file_past_4_mib(project, agent):
    numbers = range(200)
    project.write({"a.py": f"f({', '.join(map(str, numbers))})\n", "big.py": "f(1)\n" + "#" * 4 * MIB})
    old, new = (f"f({', '.join(f'$A{number}' for number in each)})" for each in (numbers, reversed(numbers)))
    agent.call("replace", old=old.ljust(8192), new=new, ast=True, path="a.py")
    assert project.text("a.py") == f"f({', '.join(map(str, reversed(numbers)))})\n"
    assert agent.refusal("replace", old=old.ljust(8193), new=new, ast=True, path="a.py").reason == "too_large"
    assert agent.refusal("replace", old="f($A)", new="g($A)", ast=True, path="big.py").reason == "too_large"


def test_a_read_of_50_paths_and_an_image_of_3750_kb(project, agent):
    paths, start = [f"{number}.txt" for number in range(51)], b"\x89PNG\r\n\x1a\n"
    project.write(
        dict.fromkeys(paths, "a\n") | {"a.png": start.ljust(3_750_000, b"\0"), "b.png": start.ljust(3_750_001, b"\0")}
    )
    assert len(agent.call("read", paths=paths[:50])["reads"]) == 50
    assert agent.call("read", path="a.png")["image"]
    assert {agent.refusal("read", paths=paths).reason, agent.refusal("read", path="b.png").reason} == {"too_large"}


def test_a_moved_table_of_a_million_rows_that_names_its_folder_in_2000(project, agent):
    project.write({"shots/list.csv": ("1,2,3\n" * 9 + "4,5,shots/a.png\n") * 2000 + "1,2,3\n" * 980_000})
    leftovers = agent.call("move", source="shots", target="pictures")["references"]["leftovers"]
    assert [each["line"] for each in leftovers] == list(range(10, 20_001, 10))
