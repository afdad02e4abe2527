"""What part a file plays in a project, judged by its path."""

import re
from typing import Literal, get_args

from ..languages.registry import Grammars

# `aside` is what a project keeps beside its work: examples, others' code, and its own history.
Role = Literal["code", "docs", "settings", "test", "aside", "data"]
# The one that questions are most often about comes first.
ROLES: tuple[Role, ...] = get_args(Role)

_TEST_NAME = re.compile(
    r"(?:^|/)(?:test_[^/]*|conftest\.py|tests\.\w+)$|(?:[._-](?:tests?|spec|test-d)|[a-z](?:Tests?|Spec))\.\w+$"
)
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:[Tt]ests?|testing|__tests__|__mocks__|specs?|e2e|testdata|fixtures|selftests|\w+[.]Tests?)/"
)
# Python's and Go's tests go by their files' names, so such a folder within a package holds tools for its users' tests.
_TEST_TOOLS = re.compile(r"(?<=.)/(?:test|testing|specs?)/(?=[^/]+\.(?:py|go)$)")
_MAIN_SOURCES = re.compile(r"(?:^|/)src/main/(?:java|kotlin|scala|groovy)/")
# Below this come the parts of a package's name, as in `com/example/demo`.
_PACKAGE_FOLDERS = re.compile(r"(?<=src/main/).*/")
_ASIDE = re.compile(
    r"(?i)(?:^|/)(?:_?examples?|samples?|demos?|bench(?:marks?)?|_?vendor(?:ed)?|third[_-]?party|node_modules)/"
)
_HISTORY = re.compile(
    r"(?i)(?:^|/)(?:change(?:s|log)|\.changeset|news|release(?:s|[_-]?notes)|versioned_docs|issue_template)/"
    r"|(?:^|/)(?:change(?:s|log)|history|news|releases?|authors|contributors|licen[cs]e|copying)"
    r"(?:[_-][^/.]*)?(?:\.(?:md|rst|txt))?$"
)
_DATA = re.compile(
    r"(?i)\.(?:log|csv|tsv|lock|sum|map|snap|pot?|svg|jsonl|ndjson|diff|patch|pem|min\.\w+)$|[-.]lock\.\w+$"
)
_DOCS = re.compile(r"(?i)\.(?:md|mdx|markdown|rst|txt|adoc|rdoc|org|tex)$|(?:^|/)readme[^/]*$")


def role_of(path: str, grammars: Grammars) -> Role:
    if _DATA.search(path):
        return "data"
    telling = _TEST_TOOLS.sub("/", _PACKAGE_FOLDERS.sub("", path))
    # Maven and Gradle keep tests elsewhere, so there a name such as `FieldSpec` makes no test.
    if (not _MAIN_SOURCES.search(path) and _TEST_NAME.search(path)) or _TEST_FOLDER.search(telling):
        return "test"
    if _ASIDE.search(telling):
        return "aside"
    grammar = grammars.for_path(path)
    if grammar.is_code if grammar else grammars.lacks_grammar(path):
        return "code"
    return "aside" if _HISTORY.search(path) else "docs" if _DOCS.search(path) else "settings"
