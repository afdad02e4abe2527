"""Our own parsers and every tool, on generated input. For a deep run: `FUZZ=50000 pytest --timeout 0 THIS_FILE`."""

import os
import random
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from pillion.base.errors import InvalidParams, Refusal
from pillion.base.jsonrpc import Frames, WireError, decode, frame
from pillion.base.patterns.re2 import searcher
from pillion.handlers.tools.schema import schema_of
from pillion.handlers.tools.table import TOOLS
from pillion.hashline.patch import format_patch, parse_patch
from pillion.indexers.content.required_literals import fold
from pillion.indexers.files.path_table import PathTable
from pillion.search.query.needles import sieve_for
from pillion.search.query.query import check_patterns, compile_query
from pillion.search.query.unicode_regex import has_shorthands
from pillion.search.scope.constraints import parse_constraints, words_of
from pillion.workflow.prompts.risky_commands import boundaries_of_script
from pillion.workspace.view.paths import Paths
from support.gated import Gated

RUNS = int(os.environ.get("FUZZ", 300))
fuzzed = settings(max_examples=RUNS)


def made_of(pieces, most=12):
    piece = st.one_of(*[st.sampled_from(pieces)] * 6, st.characters())
    return st.lists(piece, max_size=most).map("".join)


PATCH = [
    "[a#0123456789ABCDEF]\n",
    "[b c#0123456789abcdef]\n",
    "SWAP 1:\n",
    "CUT 2.=3\n",
    "INS.TAIL:\n",
    "+x\n",
    "REMOVE\n",
]
PATCH += [
    "SWAP",
    "CUT",
    "INS.PRE",
    ".BLOCK",
    "MOVE ",
    " ",
    "1",
    "0",
    "9" * 30,
    ".=",
    ":",
    "+",
    "\n",
    "\r",
    "[",
    "#",
    '"',
]
GLOBS = [*"ab*?[]{},!/\\.-~ ", "**", "git:", "modified", "../", "[!", "[[:alpha:]]", "\udcff"]
REGEX = [*"abkK.|()[]^$*+?-é ", "abc", "bca", r"\b", r"\w", r"\S", r"\pL", r"\x61", r"\Q", r"\E", r"\z", r"\n", "{2}"]
REGEX += ["{0,2}", "(?i)", "(?s:", "(?-i:", "[^", "[[:upper:]]", r"\C", "(?P<n>", "\u212a"]
FRAMES = [
    b"Content-Length: ",
    b"content-length:",
    b"2",
    b"0",
    b"9" * 20,
    b"-1",
    b"\r\n",
    b"\n",
    b"{}",
    b"X: y",
    b"\xff",
]


@fuzzed
@given(made_of(PATCH))
def test_a_patch_is_refused_or_survives_being_written_out(text):
    try:
        sections = parse_patch(f"{PATCH[0]}{text}")
    except Refusal as refusal:
        assert refusal.reason in ("malformed", "encoding", "overlap", "bad_range")
    else:
        assert parse_patch(format_patch(sections)) == sections


@fuzzed
@given(made_of(GLOBS))
def test_constraints_are_refused_or_choose_among_the_files(tmp_path_factory, text):
    (root := tmp_path_factory.getbasetemp().resolve() / "globs").joinpath("a").mkdir(parents=True, exist_ok=True)
    table = PathTable(["a/b", "a/b.a", "b", "b.b/a"])
    with suppress(Refusal, InvalidParams):
        constraints = parse_constraints(words_of(text, "c"), Paths(str(root), str(root), lambda _: False), "c")
        assert 0 <= constraints.mask(table, "", {}) <= table.all


def meets(need, text):
    if need is None or isinstance(need, bytes):
        return need is None or need in text
    return (all if need.requires_all else any)(meets(part, text) for part in need.parts)


@fuzzed
@given(made_of(REGEX, 8), st.lists(st.text("abcABkK\u212aé -", max_size=8), min_size=1, max_size=30), st.booleans())
def test_the_planner_and_the_sieve_lose_no_line_that_re2_matches(pattern, lines, ignores_case):
    try:
        check_patterns([pattern], "p")
        query = compile_query(
            [pattern], "p", regex=True, case="insensitive" if ignores_case else "sensitive", word=False
        )
    except InvalidParams:
        return
    search = searcher(f"(?{'i' * ignores_case}m){pattern}")
    if has_shorthands(pattern):  # RE2's own are ASCII, so it is no oracle for other text.
        lines = [line for line in lines if line.isascii()]
    encoded = [line.encode() for line in [*lines, "abc", "abcabc", "bca abc", "ABCBCA"]]
    expected = [line for line in encoded if search(line, 0, len(line))[0][0] >= 0]
    assert all(meets(query.required, fold(line)) for line in expected)
    text = b"\n".join(encoded) + b"\n"
    _, spans = sieve_for(query.trees, within_lines=True).lines_in(text)
    for ranges in ([(0, len(text))], zip(spans[::3], spans[1::3], strict=True)):
        assert [text[start:end] for each in ranges for start, end in query.matcher.lines(text, *each)] == expected


@fuzzed
@given(st.lists(st.sampled_from(FRAMES) | st.binary(max_size=3), max_size=12), st.integers(1, 40))
def test_framing_recovers_from_any_bytes_however_they_are_cut(pieces, size):
    good = frame(b'{"jsonrpc": "2.0", "method": "m"}')
    data = b"".join(pieces) + b"\r\n" + good * 8
    frames, bodies = Frames(), []
    for start in range(0, len(data), size):
        bodies += (each for each in frames.feed(data[start : start + size]) if not isinstance(each, WireError))
    for body in bodies:
        with suppress(WireError):
            decode(body)
    # A header that is valid may promise more than there is.
    assert (bodies and frame(bodies[-1]) == good) or frames._length > len(frames._buffer)


@fuzzed
@given(
    made_of(["git", "push", "sh", "-c", "eval", "sudo", "env", "'", '"', "$(", ")", "\\", " ", " ", ";", "\n", "<<"])
)
def test_any_shell_text_is_judged(script):
    assert boundaries_of_script(script) in ([], ["publish"])


TEXTS = [
    "",
    " ",
    "app.py",
    "notes.md",
    "double",
    "test",
    ".",
    "..",
    "a/b",
    "*",
    "[",
    "-x",
    "\0",
    "\ud800",
    "\udcff",
    "😀",
]
TEXTS += ["a\nb", "x" * 5000, "1", "main", "lane-1", "run-1", "%s {0}", "SWAP 1:"]
NUMBERS = [0, 1, 2, -1, 2**31, 2**63, 10**30]
CHECKS = [{"type": kind} for kind in ("grep", "symbol", "file_exists", "git", "event", "diagnostics", "json_path")]


def value_for(schema, chance):
    schema = chance.choice(schema.get("anyOf", [schema]))
    if "enum" in schema:
        return chance.choice(schema["enum"])
    if schema["type"] == "array":
        return [value_for(schema["items"], chance) for _ in range(schema.get("minItems") or chance.randrange(3))]
    if "properties" in schema:
        names = (name for name in schema["properties"] if name in schema["required"] or chance.random() < 0.3)
        return {name: value_for(schema["properties"][name], chance) for name in names}
    if schema["type"] == "object":
        return chance.choice(CHECKS) | {chance.choice(["path", "pattern", "name", "branch"]): chance.choice(TEXTS)}
    return chance.choice({"string": TEXTS, "boolean": [True, False]}.get(schema["type"], NUMBERS))


def test_no_params_of_any_tool_meet_a_bug(tmp_path):
    gated, chance, bugs = Gated(tmp_path), random.Random(1), {}
    # There is no Pi on this PATH, and no source has an address.
    gated.env |= {"PATH": os.defpath, "HOME": str(tmp_path)}
    agent = gated.client(session="fuzzed")
    try:
        for tool in chance.choices(TOOLS, k=3 * RUNS):
            params = value_for(schema_of(tool.params), chance)
            if (failure := agent.start(tool.method, params).exception(60)) and failure.code not in (-32602, -32803):
                bugs[failure.message[:150]] = ascii(params)[:300]
        assert not bugs, "\n".join(map(str, bugs.items()))
    finally:
        gated.stop()
