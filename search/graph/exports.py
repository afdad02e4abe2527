"""What a JavaScript or TypeScript file gives to those that import it. The index lacks that, so the text is read."""

import re

from ...indexers.symbols.symbol import Symbol
from .source import Source, owner_of

_LIST = re.compile(r"\bexport (?:type )?\{([^{}]*)\}(?!\s*from\b)")
_EXPORT = re.compile(r"\bexport\b(?! default\b)")


def default_export(source: Source) -> str | None:
    """The name of the definition that stands for the whole module."""
    pattern = source.scopes.default_export
    found = re.search(pattern, source.text) if pattern else None
    return found[1] if found and source.named(found[1]) else "default" if source.named("default") else None


def listed_as(source: Source, name: str) -> str | None:
    """The file's own name for what it lists as this: `a`, for the `b` of `export {a as b}`."""
    item = re.compile(rf"(?m)(?:^|,)\s*(?:type )?(?:([\w$]+) as )?{re.escape(name)}\s*(?:,|$|//)")
    for items in _LIST.findall(source.text) if name in source.text else ():
        if found := item.search(items):
            return found[1] or name
    return None


def is_exported(source: Source, symbol: Symbol) -> bool:
    """Under its own name: where it is defined, or by an assignment to `exports`."""
    name = re.escape(symbol.name)
    head = " ".join(source.before_name(symbol))
    if owner_of(symbol) or _EXPORT.search(head.rpartition(";")[2]):
        return True
    assigned = rf"\bexports\.{name} = {name};?$|\bmodule\.exports = \{{(?:[^{{}}]*,)?\s*{name}(?:: {name})?\s*[,}}]"
    return re.search(assigned, source.text, re.MULTILINE) is not None


def has_export_statements(source: Source) -> bool:
    """Then it passes on nothing else. Other files can build their exports in any way."""
    return re.search(r"(?m)^export (?!=)", source.text) is not None


def takes_default(importer: Source, alias: str, module: Source) -> bool:
    """Whether the name stands for the module's default export, and so not for the module."""
    is_asked = re.search(rf"import (?:type )?{re.escape(alias)}\s*(?:,|\sfrom\b)", importer.text)
    return bool(is_asked) and "export default " in module.text
