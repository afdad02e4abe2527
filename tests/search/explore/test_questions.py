"""Questions and pasted reports, through the real server."""

import json

import pytest

from support.client import Failure

FILES = {
    "shop/uploads.py": '''"""Sending files to the store."""

import time


def send(item):
    return item.push()


def retry_upload(item, attempts=3):
    """Tries again after a pause, while the store is busy."""
    for attempt in range(attempts):
        if send(item):
            return True
        time.sleep(2**attempt)
    raise RuntimeError(f"gave up on {item} after too many attempts")
''',
    "shop/cart.py": "class Cart:\n    def total(self):\n        return sum(self.prices)\n\n"
    "    def apply_coupon(self, code):\n        self.discount = self.coupons[code]\n",
    "shop/utils.py": "def slug(title):\n    return title.lower()\n",
    "web/session.ts": "// Signs the visitor out once idle.\nexport function expireSession() {\n  drop();\n}\n",
    "tests/test_uploads.py": "def test_uploads_are_retried():\n    retry_upload('upload retried')\n",
    "docs/deploy.md": "# Deploying\n\n## Rolling back\n\nRun the earlier image again.\n",
    "ops/cache.yaml": "redis:\n  eviction: allkeys-lru\n  memory: 2gb\n",
    "lib/legacy.pl": "sub frobnicate_widgets {\n  1;\n}\n",
    "docs/한글.md": "# 결제\n\n결제를 취소하는 방법입니다.\n",
}


def best(agent, query, **params):
    first = agent.call("explore", query=query, **params)["results"][0]
    return first["path"], first["name"]


@pytest.mark.parametrize(
    ("query", "path", "name"),
    [
        ("where are uploads retried", "shop/uploads.py", "retry_upload"),
        ("how is a coupon applied?", "shop/cart.py", "Cart.apply_coupon"),
        ("what signs idle visitors out", "web/session.ts", "expireSession"),
        ("expiring sessions", "web/session.ts", "expireSession"),
        ("how to roll back", "docs/deploy.md", "Deploying > Rolling back"),
        ("redis eviction policy", "ops/cache.yaml", "redis"),
        ("which test covers retried uploads", "tests/test_uploads.py", "test_uploads_are_retried"),
        ("where are widgets frobnicated", "lib/legacy.pl", "legacy.pl"),
        ("결제 취소", "docs/한글.md", "결제"),
        ("gave up on avatar.png after too many attempts", "shop/uploads.py", "retry_upload"),
    ],
)
def test_the_best_answer(folder, agent, query, path, name):
    folder.write(FILES)
    assert best(agent, query) == (path, name)


def test_results_give_a_definitions_lines_and_fall_in_score(folder, agent):
    folder.write(FILES)
    result = agent.call("explore", query="where are uploads retried")
    scores = [each["score"] for each in result["results"]]
    assert (result["results"][0]["line"], result["results"][0]["endLine"]) == (10, 16)
    assert scores == sorted(scores, reverse=True)
    assert (result["mode"], result["complete"], result["pending"]) == ("question", True, 0)


@pytest.mark.parametrize(
    "trace",
    [
        'Traceback (most recent call last):\n  File "/srv/app/shop/uploads.py", line 13, in retry_upload\n'
        '  File "/usr/lib/site-packages/requests/utils.py", line 2, in get\n'
        '  File "/srv/app/shop/cart.py", line 912, in apply_coupon\nKeyError: 1',
        "KeyError: 1\n    at x (C:\\srv\\shop\\cart.py:6:3)\n    at y (C:\\srv\\shop\\uploads.py:13:1)",
    ],
)
def test_a_traceback_from_another_machine_leads_to_its_innermost_frame(folder, agent, trace):
    folder.write(FILES)
    report = f"It crashes now and then\n\nSince Monday the page is blank for some people, and the log has:\n{trace}"
    found = [(each["path"], each["name"]) for each in agent.call("explore", query=report)["results"]]
    assert found[:2] == [("shop/cart.py", "Cart.apply_coupon"), ("shop/uploads.py", "retry_upload")]


def test_shown_lines_can_be_edited_at_once_and_no_others(folder, agent):
    filler = "".join(f"    step_{number}()\n" for number in range(40))
    folder.write({"a.py": f"def long_one():\n{filler}    purge_caches()\n"})
    result = agent.call("explore", query="purging caches", budget=500)
    header, (seen,) = next(line for line in result["text"].split("\n") if "#" in line), result["shown"]
    numbers = {number for first, last in seen["ranges"] for number in range(first, last + 1)}
    assert {1, 42} <= numbers and 5 not in numbers
    assert agent.refusal("edit", input=f"{header}\nCUT 5").reason == "unseen"
    agent.call("edit", input=f"{header}\nCUT 42")
    assert "purge" not in folder.text("a.py")


@pytest.mark.parametrize("budget", [500, 1200, 6000])
@pytest.mark.parametrize("query", ["", "handle_order", "how are orders handled"])
def test_the_text_keeps_to_the_budget(folder, agent, query, budget):
    body = "".join(f"    order_{number} = handle_order('{'x' * (number * 13)}')\n" for number in range(50))
    folder.write({f"p{n}/orders_{n}.py": f"from core import handle_order\ndef run_{n}():\n{body}" for n in range(30)})
    folder.write({"core.py": f"def handle_order(a):\n{body}"})
    result = agent.call("explore", query=query, budget=budget)
    assert budget / 3 < len(result["text"]) <= budget
    assert result["results"]


def test_constraints_and_limit(folder, agent):
    folder.write(FILES)
    assert best(agent, "uploads retried", constraints="tests/")[0] == "tests/test_uploads.py"
    assert len(agent.call("explore", query="uploads retried", limit=1)["results"]) == 1
    within_one = agent.call("explore", query="sending an item", constraints="shop/uploads.py")["results"]
    assert {"send", "retry_upload"} <= {each["name"] for each in within_one}
    assert agent.call("explore", query="uploads retried", constraints="*.rs")["results"] == []


def test_a_change_shows_in_the_next_query(folder, agent):
    folder.write(FILES)
    assert agent.call("explore", query="marmalade prices", constraints="*.ts")["results"] == []
    for number in range(5):
        folder.write({"web/new.ts": "\n" * number + f"function marmalade{number}() {{}}\n"})
        assert best(agent, "the marmalade") == ("web/new.ts", f"marmalade{number}")
    (folder.root / "web/new.ts").rename(folder.root / "web/moved.ts")
    assert [each["path"] for each in agent.call("explore", query="the marmalade")["results"]] == ["web/moved.ts"]
    folder.write({".gitignore": "moved.ts\n"})
    assert agent.call("explore", query="the marmalade")["results"] == []
    assert best(agent, "the marmalade", constraints="web/moved.ts")[0] == "web/moved.ts"


def test_unsaved_text_stands_in_for_the_disk(folder, agent):
    folder.write({"a.py": "def pack_parcel(): ...\n"})
    editor = folder.editor()
    editor.open("a.py")
    editor.type("a.py", "pack_parcel", "wrap_present")
    editor.open("unborn.py", "def tie_ribbon(): ...\n")
    assert agent.call("explore", query="packing parcels")["results"] == []
    assert best(agent, "wrapping presents") == ("a.py", "wrap_present")
    assert best(agent, "the ribbon") == ("unborn.py", "tie_ribbon")
    editor.close_buffer("a.py")
    assert best(agent, "packing parcels") == ("a.py", "pack_parcel")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.rstrip("\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("store", "caf\xe9").encode("latin-1"),
    ],
)
def test_a_file_as_people_save_it(folder, agent, saved):
    folder.write({"uploads.py": saved(FILES["shop/uploads.py"])})
    first = agent.call("explore", query="retrying an upload")["results"][0]
    assert (first["name"], first["line"], first["endLine"]) == ("retry_upload", 10, 16)


def test_a_notebook_is_explored_as_its_cells(folder, agent):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": ["def fit_curve():\n", "    pass"]}]
    metadata = {"language_info": {"name": "python", "file_extension": ".py"}}
    folder.write({"n.ipynb": json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})})
    assert best(agent, "fitting curves") == ("n.ipynb", "fit_curve")


@pytest.mark.parametrize(
    "query",
    [
        '"',
        "''",
        "AND OR NOT",
        "NEAR(a b)",
        "slot:x*",
        "^a -b +c",
        "=@#",
        "*",
        "a\0b",
        "\ud800",
        "é😀",
        "(((",
        "a." * 20_000,
    ],
    ids=range(13),
)
def test_any_query_is_text(folder, agent, query):
    folder.write(FILES)
    assert agent.call("explore", query=query)["mode"] == "question"


def test_stop_words_and_operators_alone_are_sought_as_words(folder, agent):
    folder.write({"a.txt": "to be or not to be\n", "b.txt": "something else\n"})
    assert [each["path"] for each in agent.call("explore", query='"to be" OR NOT')["results"]] == ["a.txt"]


def test_bad_params_name_their_cause(folder, agent):
    assert agent.refusal("explore", query="x" * 100_001).reason == "too_large"
    assert agent.refusal("explore", constraints="../../").reason == "outside_workspace"
    for params in ({"budget": 10}, {"limit": 0}, {"query": "a", "housekeeping": True}):
        with pytest.raises(Failure, match=next(iter(params))):
            agent.call("explore", **params)


def test_what_could_not_be_read_is_named(folder, agent):
    folder.write({"big.py": "def hidden_here(): ...\n" + "# padding\n" * 450_000, "logo.png": b"\x89PNG\0\1\2\3" * 9})
    result = agent.call("explore", query="hidden things")
    assert (result["skippedPaths"], result["complete"]) == ([{"path": "big.py", "reason": "unparsed"}], False)
    assert best(agent, "the logo") == ("logo.png", "logo.png")


def test_files_that_may_not_be_read_are_not_found(folder, agent):
    folder.write(FILES)
    access = [{"source": "a rule", "hidden": [f"{folder.root}/shop/uploads.py"], "readOnly": []}]
    for query in ("uploads retried", "retry_upload", ""):
        result = agent.call("explore", query=query, access=access)
        assert "shop/uploads.py" not in json.dumps(result)


def test_the_command(folder):
    folder.write(FILES)
    done = folder.run("explore", "where are uploads retried", "shop/")
    assert (done.returncode, "10:def retry_upload(item, attempts=3):" in done.stdout) == (0, True)
    assert folder.run("explore", "zebra crossings").returncode == 1


def test_a_link_to_a_hidden_file_is_not_pending_for_ever(folder, agent):
    folder.write(FILES)
    (folder.root / "shortcut.py").symlink_to("shop/uploads.py")
    access = [{"source": "a rule", "hidden": [f"{folder.root}/shop/uploads.py"], "readOnly": []}]
    result = agent.call("explore", query="the shortcut", access=access)
    assert (result["pending"], "uploads" in result["text"]) == (0, False)


def test_an_import_that_answers_does_not_bring_all_the_others(folder, agent):
    imports = "".join(f"import {{ thing{number} }} from './m{number}'\n" for number in range(20))
    folder.write({"store.ts": f"{imports}import {{ addSubscription }} from './subscriptions'\n"})
    text = agent.call("explore", query="subscription helpers")["text"]
    assert ("addSubscription" in text, "thing5" in text) == (True, False)
