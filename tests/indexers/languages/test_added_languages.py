"""Languages that settings add or extend."""

import pytest

# A wheel that is at hand stands in for a new language's.
TOY = '[languages.toy]\nsuffixes = [".toy"]\ngrammar = "tree_sitter_lua:language"\nlists = ["block"]\n'
QUERY = "query = '(function_declaration name: (_) @name) @function'\n"
TEXT = "function one() end\nfunction two()\n  while a do\n  end\nend\n"


def names(agent, path):
    return [each["name"] for each in agent.call("outline", path=path)["symbols"]]


@pytest.mark.parametrize("query", [QUERY, ""], ids=["given", "the wheel's"])
def test_a_new_language_gets_outline_search_blocks_and_the_check(project, query):
    project.configure(TOY + query)
    project.write({"a.toy": TEXT})
    agent = project.client()
    assert names(agent, "a.toy") == ["one", "two"]
    assert agent.call("outline", query="two")["symbols"][0]["endLine"] == 5
    assert agent.refusal("edit", input=agent.patch("a.toy", "CUT 5"), strict=True).reason == "syntax"
    agent.edit("a.toy", "CUT.BLOCK 1", "CUT.BLOCK 3")
    assert project.text("a.toy") == "function two()\nend\n"


def test_a_repositorys_grammar_waits_for_trust_and_its_suffixes_do_not(project):
    more = '[languages.ruby]\nsuffixes = [".thor"]\n[languages.markdown]\nsuffixes = [".py"]\n'
    project.write({"pillion.toml": TOY + more, "a.toy": TEXT, "a.thor": "def f; end\n", "a.py": "def g(): ...\n"})
    agent = project.client()
    refusal = agent.refusal("outline", path="a.toy")
    assert (refusal.reason, "pillion trust" in refusal.message) == ("not_found", True)
    assert (names(agent, "a.thor"), names(agent, "a.py")) == (["f"], ["g"])
    assert "tree_sitter_lua:language" in project.run("trust", "--yes").stdout
    assert names(agent, "a.toy") == ["one", "two"]
    project.write({"pillion.toml": TOY.replace("lua", "ruby")})
    assert agent.refusal("outline", path="a.toy").reason == "not_found"


def test_mistakes_are_named_by_doctor_and_where_they_matter(project):
    tables = {
        "gone": 'grammar = "no_such_wheel:language"',
        "wrong": 'grammar = "tree_sitter_lua:language"\nquery = "(no_such_node) @function"',
        "half": "",
    }
    project.configure("".join(f'[languages.{name}]\nsuffixes = [".{name}"]\n{rest}\n' for name, rest in tables.items()))
    project.write({"a.gone": "a\n", "a.wrong": "a()\n"})
    agent, doctor = project.client(), project.doctor().stdout
    for path, cause in (("a.gone", "no_such_wheel"), ("a.wrong", "no_such_node")):
        assert cause in agent.refusal("outline", path=path).message and cause in doctor
    assert "[languages.half] is ignored" in doctor
