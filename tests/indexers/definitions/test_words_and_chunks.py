import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillion.indexers.definitions.chunks import MAX_LINES, chunks_of
from pillion.indexers.definitions.roles import role_of
from pillion.indexers.definitions.words import key_of, terms_in
from pillion.indexers.languages.registry import built_in_grammars
from pillion.indexers.symbols.symbol import Naming, Symbol


@pytest.mark.parametrize(
    ("code", "prose"),
    [
        ("parseHTTPHeaders", "parsing HTTP header"),
        ("MAX_URLs", "maximum url"),
        ("logger", "logging"),
        ("req_ctx", "request context"),
        ("größeÄndern", "GRÖSSE ändern"),
        ("cafe\u0301", "café"),
        ("注文を取消する", "取消"),
    ],
)
def test_code_has_the_terms_of_the_words_for_it(code, prose):
    assert set() < set(terms_in(prose)) <= set(terms_in(code))


@given(st.text())
def test_terms_and_keys_hold_no_sign_that_the_index_splits_on(text):
    assert all(each.isalnum() or not each.isascii() for word in (*terms_in(text), key_of(text)) for each in word)


@given(st.integers(0, 200), st.lists(st.tuples(st.integers(1, 200), st.integers(0, 150), st.booleans()), max_size=8))
def test_each_line_is_in_exactly_one_chunk(count, spans):
    symbols = [
        Symbol("a", "a", "function" if is_function else "class", first, first + size, first, 0, 0, Naming())
        for first, size, is_function in sorted(spans)
        if first <= count
    ]
    chunks = chunks_of("a.py", ["x"] * count, symbols)
    assert [line for first, last, _ in chunks for line in range(first, last + 1)] == list(range(1, count + 1))
    assert all(last - first < MAX_LINES for first, last, _ in chunks)


@pytest.mark.parametrize(
    ("role", "paths"),
    [
        ("code", "src/latest.py contest.go history.py src/license.ts lib/a.pl News.tsx"),
        ("code", "news/models.py web/test/client.py src/main/java/com/example/demo/App.java"),
        ("code", "src/main/java/FieldSpec.java"),
        ("test", "test/helpers.py packages/a/test/parse.js"),
        ("test", "a_test.go tests/a.py src/a.spec.ts src/test/java/A.java CartTest.kt test_a.py"),
        ("docs", "docs/a.rst README"),
        ("settings", "pyproject.toml .github/workflows/ci.yml"),
        ("aside", "examples/a.py CHANGELOG.md LICENSE vendor/a.go"),
        ("data", "package-lock.json a.min.js fr.po"),
    ],
)
def test_roles(role, paths):
    assert {path: role_of(path, built_in_grammars()) for path in paths.split()} == dict.fromkeys(paths.split(), role)
