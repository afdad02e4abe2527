"""Changed code that no language server is there to check, such as a notebook's. Every answer names it."""

import re
from collections.abc import Iterable

from ...base.wording import listed
from ...indexers.languages.formats.parts import parts_in
from ...workspace.call import Call
from ..proxy import Proxy
from .baseline import Baseline, tag_if_any
from .report import DiagnosticsReport

# Files of data that are there for their code.
_WITH_CODE = ".ipynb", ".xaml"
_CODE_IN_MDX = re.compile(r"(?m)^(?:import|export)\s|<[A-Z]")
_EVENT_HANDLER = re.compile(r"""\son[a-z]+=["']""")


def may_be_code(proxy: Proxy, path: str) -> bool:
    """By its name alone."""
    grammars = proxy.index.grammars()
    grammar = grammars.for_path(path)
    if path.endswith((*_WITH_CODE, ".mdx")) or grammars.lacks_grammar(path):
        return True
    return grammar.is_code or grammar.has_parts if grammar else "." not in path.rpartition("/")[2]


def is_code(proxy: Proxy, call: Call, path: str) -> bool:
    """A page is code only if it holds some, and a file with no extension if it names its interpreter."""
    grammars = proxy.index.grammars()
    grammar = grammars.for_path(path)
    if path.endswith(_WITH_CODE) or (grammar.is_code if grammar else grammars.lacks_grammar(path)):
        return True
    if not (may_be_code(proxy, path) and (document := proxy.index.document_if_any(call, path))):
        return False
    if grammar is None:
        return document.text.startswith("#!")
    if not grammar.has_parts:
        return _CODE_IN_MDX.search(document.text) is not None
    has_script = any(part.grammar not in ("css", "scss") for part in parts_in(document.utf8))
    return has_script or _EVENT_HANDLER.search(document.text) is not None


def _unserved_among(proxy: Proxy, call: Call, paths: Iterable[str]) -> list[str]:
    detector = proxy.detector(call.environment)
    others = (path for path in paths if may_be_code(proxy, path) and not proxy.detect(call, path, detector).is_expected)
    return [path for path in others if is_code(proxy, call, path)]


def why_unexamined(call: Call, unserved: list[str]) -> str:
    return f"no language server is set up for {listed(map(call.paths.name, unserved))}"


def unserved_report(proxy: Proxy, call: Call, baseline: Baseline) -> DiagnosticsReport | None:
    """For those that differ from the baseline. Combined with a fresh report, it makes that unconfirmed."""
    changed = [
        path
        for path in _unserved_among(proxy, call, baseline.texts)
        if path in baseline.unknown
        or tag_if_any(baseline.texts[path]) != tag_if_any(proxy.index.document_if_any(call, path))
    ]
    return DiagnosticsReport("no_server", reasons=[why_unexamined(call, changed)]) if changed else None
