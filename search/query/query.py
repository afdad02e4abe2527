"""Compiles patterns into a matcher, and into what the index should look for."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ...base.errors import InvalidParams, Refusal
from ...base.limits import PATTERN_BYTES, PATTERNS
from ...base.patterns.re2 import RegexError, searcher
from ...base.patterns.unicode import composed
from ...base.wording import printable
from ...hashline.document import with_lf
from ...indexers.content.required_literals import RequiredLiterals, any_of
from .matcher import Expression, Matcher
from .planner import required_literals_of
from .regex_syntax import Alternation, Characters, RegexNode, asks_for_marks, parse, quote

Case = Literal["smart", "sensitive", "insensitive"]


class Query(NamedTuple):
    """A matcher, and what spares it most of the text."""

    matcher: Matcher
    # For the index.
    required: RequiredLiterals
    # For the sieve: wherever there is a match, one of these matches too.
    trees: Sequence[RegexNode]


def check_patterns(patterns: Sequence[str], field: str, *, within_lines: bool = True, any_size: bool = False) -> None:
    if len(patterns) > PATTERNS:
        raise Refusal("too_large", f"There are {len(patterns):,} patterns, and the limit is {PATTERNS:,}.")
    if not patterns or not all(patterns):
        addition = ", or hold an empty pattern" if len(patterns) > 1 else ""
        raise InvalidParams(f"`{field}` must not be empty{addition}")
    for pattern in patterns:
        size = len(pattern.encode(errors="surrogatepass"))
        if size > PATTERN_BYTES and not any_size:
            raise Refusal("too_large", f"A pattern is {size:,} bytes, and the limit is {PATTERN_BYTES >> 10} KiB.")
        if printable(pattern) != pattern:
            raise InvalidParams(f"`{field}` holds a lone surrogate, or a byte that is not UTF-8")
        if within_lines and ("\n" in pattern or "\r" in pattern):
            raise InvalidParams(f"`{field}` holds a line end, and a match lies within one line. Pass `multiline: true`")


def compile_query(
    patterns: Sequence[str], field: str, *, regex: bool, case: Case, word: bool, within_lines: bool = True
) -> Query:
    """The patterns have passed `check_patterns`."""
    patterns, as_stored = spelled_for_matching(patterns, regex=regex)
    ignore_case = case == "insensitive" or (case == "smart" and not any(_has_upper(p, field, regex) for p in patterns))
    if regex:
        parsed = [_parse(pattern, field, ignore_case, within_lines) for pattern in patterns]
        trees: list[RegexNode] = [tree for tree, _ in parsed]
        source = "|".join(f"(?:{source})" for _, source in parsed)
    else:
        # Of two literals that start at one place, the longer is the one to highlight.
        texts = sorted(map(with_lf, patterns), key=len, reverse=True)
        trees = [Characters(text, ignore_case) for text in texts]
        source = "|".join(map(quote, texts))
    is_simple = not regex and len(patterns) == 1 and patterns[0].isascii()
    literal = ((patterns[0].lower() if ignore_case else patterns[0]).encode(), ignore_case) if is_simple else None
    source = f"(?mi:{source})" if ignore_case else f"(?m:{source})"
    matcher = Matcher(Expression(source, word, None, None, within_lines, literal, as_stored))
    try:
        if not literal:
            matcher.compile()
    except RegexError as error:
        raise Refusal("too_large", f"The patterns cannot be compiled together ({error}). Send fewer.") from None
    return Query(matcher, any_of(required_literals_of(tree, within_lines=within_lines) for tree in trees), trees)


def spelled_for_matching(patterns: Sequence[str], *, regex: bool) -> tuple[Sequence[str], bool]:
    """The patterns composed, unless they are for text as it is stored; and whether they are."""
    if any(asks_for_marks(pattern, regex=regex) for pattern in patterns):
        return patterns, True
    return list(map(composed, patterns)), False


def has_match(regex: str, text: str) -> bool:
    """For a regex that RE2 has accepted. `^` and `$` match at each line."""
    (source,), as_stored = spelled_for_matching([regex], regex=True)
    expression = Expression(f"(?m){source}", within_lines=False, as_stored=as_stored)
    return Matcher(expression).occurs_in(text.encode(errors="replace"))


def _has_upper(pattern: str, field: str, regex: bool) -> bool:
    if not regex or pattern == pattern.lower():
        return pattern != pattern.lower()
    _parse(pattern, field, False, False)
    return parse(pattern, ignore_case=False, within_lines=False).has_upper_case


def _parse(pattern: str, field: str, ignore_case: bool, within_lines: bool) -> tuple[Alternation, str]:
    try:
        searcher(pattern)
        return parse(pattern, ignore_case=ignore_case, within_lines=within_lines)[:2]
    except RegexError as error:
        raise InvalidParams(
            f"`{field}` is not a valid regex: {error}. The syntax is RE2's, which has no look-around or "
            "backreferences. To search for the text as it stands, use mode `literal`"
        ) from None
