import random

import pytest

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + random.Random(0).randbytes(600)


@pytest.fixture(params=["pending", "indexed"])
def settle(request, agent):
    return lambda: agent.call("status", wait=request.param == "indexed")


def gaps(result):
    return {each["path"]: each["reason"] for each in result["skippedPaths"]}


def test_replace_and_grep_name_what_they_skipped_in_the_same_words(folder, agent, settle):
    folder.write({"a.js": "old();\n", "b.js": "old('\0');\n", "inner/c.js": "old();\n"})
    folder.git("init", "inner")
    settle()
    found = agent.call("grep", pattern="old", constraints="*.js")
    replaced = agent.call("replace", old="old", new="new", constraints="*.js", all=True)
    assert gaps(found) == gaps(replaced) == {"b.js": "nul_bytes", "inner/": "nested_repository"}
    assert found["skipped"] == replaced["skipped"] == {"nul_bytes": 1, "nested_repository": 1}
    note = "[Note: Skipped: 1 with NUL bytes (b.js); 1 nested repository (inner/).]"
    assert note in found["text"] and note in replaced["text"]
    assert (found["searched"], replaced["replacements"]) == (1, 1)


def test_images_are_counted_and_take_no_room_beside_hits(folder, agent, settle):
    folder.write({f"{number}.png": PNG for number in range(50)} | {"a.txt": "hit\n"})
    settle()
    result = agent.call("grep", pattern="hit", output="files")
    assert (result["text"], result["skipped"], gaps(result)) == ("a.txt", {"binary": 50}, {})


def test_source_code_and_a_truncated_log_are_named_whatever_bytes_they_hold(folder, agent, settle):
    table = b'const t="' + b"\0\1\2\3" * 300 + b'";\ntoken();\n'
    named = {"many.js": table, "many.rb": table, "many.txt": table, "app.log": bytes(5000) + b"token\n"}
    folder.write(named | {"clip.ts": (b"G\0" + PNG[:186]) * 5, "zeros": bytes(5000), "t.js": "token\n"})
    settle()
    found = agent.call("grep", pattern="token")
    assert (gaps(found), found["skipped"]["binary"]) == (dict.fromkeys(named, "nul_bytes"), 2)
    assert set(gaps(agent.call("outline", query="token"))) == {"many.js", "many.rb"}
    replaced = agent.call("replace", old="token", new="other", constraints="*.js", all=True)
    assert gaps(replaced) == {"many.js": "nul_bytes"}


def test_text_in_utf_16_with_no_bom_is_named(folder, agent, settle):
    folder.write({"a.rc": "hit\n".encode("utf-16-le")})
    settle()
    assert gaps(agent.call("grep", pattern="hit")) == {"a.rc": "nul_bytes"}


@pytest.mark.parametrize("mode", ["literal", "regex", "fuzzy"])
def test_a_file_that_cannot_be_decoded_is_named_where_that_could_hide_a_hit(folder, agent, settle, mode):
    folder.write({"menu.txt": "un café\n".encode("latin-1"), "fine.txt": "\ufffd\r\n"})
    settle()
    result = agent.call("grep", pattern="café", mode=mode)
    assert gaps(result) == {"menu.txt": "undecodable"} and result["searched"] == 2
    assert "menu.txt" in result["text"] and "`encoding`" in result["text"]
    assert gaps(agent.call("grep", pattern="soup", mode=mode)) == {}


def test_a_word_character_may_be_an_undecodable_byte(folder, agent, settle):
    folder.write({"menu.txt": "un café\nsoup\n".encode("latin-1")})
    settle()
    assert gaps(agent.call("grep", pattern=r"caf\w", mode="regex")) == {"menu.txt": "undecodable"}
    assert gaps(agent.call("grep", pattern=r"sou\w", mode="regex")) == {}


def test_a_search_from_a_subfolder_says_that_it_stayed_there(folder):
    folder.write({"sub/a.txt": "old\n", "b.txt": "old\n"})
    inner = folder.client(folder="sub")
    assert "sub/ was searched" in inner.call("grep", pattern="none")["text"]
    assert "sub/ was searched" not in inner.call("grep", pattern="none", constraints="../")["text"]
    assert "sub/ was searched" in inner.call("replace", old="old", new="new", constraints="*", all=True)["text"]
