"""What part a file plays in a project, judged by its path."""

import re
from typing import Literal, get_args

from ..languages.registry import Grammars

# `aside` is what a project keeps beside its work: examples, others' code, and its own history.
Role = Literal["code", "docs", "settings", "test", "aside", "data"]
# The one that questions are most often about comes first.
ROLES: tuple[Role, ...] = get_args(Role)

_TEST = re.compile(
    r"(?:^|/)(?:[Tt]ests?|testing|__tests__|__mocks__|specs?|e2e|testdata|fixtures|selftests|\w+[.]Tests?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|tests\.\w+)$|(?:[._-](?:tests?|spec|test-d)|[a-z](?:Tests?|Spec))\.\w+$"
)
_ASIDE = re.compile(
    r"(?i)(?:^|/)(?:_?examples?|samples?|demos?|bench(?:marks?)?|vendor(?:ed)?|_vendor|third[_-]?party|node_modules"
    r"|issue_template|changes|changelog|\.changeset|news|release[_-]?notes|releases|versioned_docs)/"
    r"|(?:^|/)(?:change(?:s|log)|history|news|releases?|authors|contributors|licen[cs]e|copying)"
    r"(?:[_.-][^/]*)?(?:\.(?:md|rst|txt)|(?<!\.\w\w)(?<!\.\w\w\w)(?<!\.\w\w\w\w)(?<!\.\w))$"
)
_DATA = re.compile(
    r"(?i)\.(?:log|csv|tsv|lock|sum|map|snap|pot?|svg|jsonl|ndjson|diff|patch|pem|min\.\w+)$|[-.]lock\.\w+$"
)
_DOCS = re.compile(r"(?i)\.(?:md|mdx|markdown|rst|txt|adoc|rdoc|org|tex)$|(?:^|/)readme[^/]*$")


def role_of(path: str, grammars: Grammars) -> Role:
    if _DATA.search(path):
        return "data"
    if _TEST.search(path):
        return "test"
    if _ASIDE.search(path):
        return "aside"
    if _DOCS.search(path):
        return "docs"
    grammar = grammars.for_path(path)
    return "code" if (grammar.is_code if grammar else grammars.lacks_grammar(path)) else "settings"
