"""What a symbol is named in each language, and the spellings that find it."""

from unicodedata import normalize

import pytest


def names(agent, path):
    return [(each["name"], each["qualifiedName"], each["kind"]) for each in agent.call("outline", path=path)["symbols"]]


def first_line(agent, path, symbol):
    return agent.call("read", path=path, symbol=symbol)["shown"][0]["ranges"][0][0]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", "def parse_operator(): ...", ("parse_operator", "parse_operator", "function")),
        ("a.py", "def operator(): ...", ("operator", "operator", "function")),
        ("a.cpp", "int parse_operator() {}", ("parse_operator", "parse_operator", "function")),
        ("a.cpp", "int Box<T>::operator()(int a) {}", ("operator()", "Box::operator()", "function")),
        ("a.c", "int operator(void) {}", ("operator", "operator", "function")),
        ("a.rs", "struct operator;", ("operator", "operator", "struct")),
        ("a.js", "operator.apply = function () {}", ("apply", "operator.apply", "function")),
        ("a.js", "A.prototype.go = function () {}", ("go", "A.go", "method")),
        ("a.lua", "function A.prototype.go() end", ("go", "A.prototype.go", "function")),
        ("a.json", '{"a.prototype.b": 1}', ("a.prototype.b", "a.prototype.b", "key")),
        ("a.sh", "log::info() { :; }", ("log::info", "log::info", "function")),
    ],
)
def test_a_rule_of_one_language_applies_to_it_alone(folder, agent, path, text, expected):
    folder.write({path: f"\n{text}\n"})
    assert names(agent, path) == [expected]
    for name in expected[:2]:
        assert first_line(agent, path, name) == 2
        assert agent.call("outline", query=name)["symbols"][0]["name"] == expected[0]


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        (
            "a.cpp",
            "struct A {\n  A operator/(A a) {}\n  A *operator->() {}\n  A operator()() {}\n};",
            {"operator/": 2, "A::operator->": 3, "operator()": 4},
        ),
        (
            "a.js",
            "class A {\n  #size() {}\n  size() {}\n  #only() {}\n}",
            {"#size": 2, "A.prototype.size": 3, "only": 4},
        ),
        ("a.py", "class A:\n  class prototype:\n    f = 1\n  f = 2", {"A.prototype.f": 3, "A.f": 4}),
        ("a.rs", "static A: u8 = {\n  struct B;\n  1\n};", {"A::B": 2}),
    ],
)
def test_names_that_look_alike_are_told_apart(folder, agent, path, text, lines):
    folder.write({path: f"{text}\n"})
    assert {name: first_line(agent, path, name) for name in lines} == lines


def test_a_python_block_does_not_take_in_what_another_language_would_call_a_label(folder, agent):
    folder.write({"a.py": "def f():\n    a = g(1,\nclass B:\n    b = 2)\n"})
    assert agent.refusal("edit", input=agent.patch("a.py", "CUT.BLOCK 1")).reason == "bad_range"


@pytest.mark.parametrize(("written", "asked"), [("NFC", "NFD"), ("NFD", "NFC"), ("NFD", "NFD")])
def test_composed_and_decomposed_names_find_each_other(folder, agent, written, asked):
    files = {
        "a.py": "class Café:\n    def résumé(self): ...\ndef 회의록(): ...\n",
        "a.rs": "impl Crème {\n    fn brûlée() {}\n}\n",
    }
    folder.write({path: normalize(written, text) for path, text in files.items()})
    for path, name, line in [("a.py", "Café.résumé", 2), ("a.py", "회의록", 3), ("a.rs", "Crème::brûlée", 2)]:
        assert first_line(agent, path, normalize(asked, name)) == line
        best = agent.call("outline", query=normalize(asked, name))["symbols"][0]
        assert (best["path"], best["qualifiedName"]) == (path, normalize(written, name))
    assert agent.call("outline", query=normalize(asked, "RÉSU"))["symbols"][0]["line"] == 2


def test_a_name_below_its_qualifier_is_placed_on_its_own_line(folder, agent):
    folder.write({"a.cpp": "void Heap::\nclear() {}\n"})
    (symbol,) = agent.call("outline", path="a.cpp")["symbols"]
    assert (symbol["name"], symbol["firstLine"], symbol["line"]) == ("clear", 1, 2)


def test_a_definition_deep_in_an_expression_is_listed(folder, agent):
    folder.write({"a.js": "if (a) {}\n" + "else if (b) {}\n" * 100 + "else { function last() {} }\n"})
    assert names(agent, "a.js") == [("last", "last", "function")]


def test_many_different_indentations_are_no_reason_to_refuse(folder, agent):
    drawing = "".join(f"{' ' * width}*\n" for width in range(400))
    folder.write({"a.py": f'ART = """\n{drawing}"""\n'})
    assert names(agent, "a.py") == [("ART", "ART", "constant")]


@pytest.mark.parametrize(
    ("name", "text", "symbol"),
    [
        ("a.php", "<?php namespace Shop\\Web;\nclass Cart {}\n", "Shop\\Web\\Cart"),
        ("a.php", "<?php namespace Shop; class Cart {\nfunction total() {} }\n", "\\Shop\\Cart::total"),
        ("a.ex", "defmodule Shop.Cart do\n  def total(a), do: a\nend\n", "Shop.Cart.total/1"),
    ],
)
def test_a_name_may_have_its_namespace_or_arity(folder, agent, name, text, symbol):
    folder.write({name: text})
    assert agent.call("outline", query=symbol)["symbols"][0]["line"] == 2
    assert agent.call("read", path=name, symbol=symbol)["shown"][0]["ranges"] == [[2, 2]]
