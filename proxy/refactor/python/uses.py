"""What one Python file takes from a module that loses definitions. It runs in a parser worker."""

import ast
from collections.abc import Collection, Mapping
from typing import NamedTuple

from ....hashline.spans import TextSpan
from .module import Origin, has_code, import_line, name_of, origins_in
from .text import DEFINITIONS, PythonText, parsed, used_by


class Uses(NamedTuple):
    """What a file takes from a module: the names, under which names of the module, and how its code spells that."""

    names: set[str]
    modules: set[str]
    spellings: set[str]
    # These make `module.name` follow the name.
    spans: list[TextSpan]


def uses_of(text: str, package: str, renames: Mapping[str, str], names: Collection[str]) -> Uses | None:
    """The `names` go from each module in `renames` to the other. None if the text does not parse."""
    file, uses = PythonText(text, package), Uses(set(), set(), set(), [])
    if not (tree := parsed(text)).body:
        return None if has_code(text) else uses
    nodes = list(ast.walk(tree))
    imports = [(node, each) for node in nodes if isinstance(node, ast.stmt) for each in origins_in(node, package)]
    assigned = {node.arg for node in nodes if isinstance(node, ast.arg)}
    assigned |= {node.name for node in nodes if isinstance(node, DEFINITIONS)}
    assigned |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    assigned |= used_by(tree) - {name_of(each) for _, each in imports}
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    done = set[str]()
    for node, origin in imports:
        if origin.name and origin.module in renames:
            uses.names.add(origin.name)
            uses.modules.add(origin.module)
        if (module := ".".join(filter(None, origin[:2]))) not in renames:
            continue
        spelling = origin.alias or origin.name or module
        found = [each for each in attributes if file.text[slice(*file.span(each.value))] == spelling]
        uses.names.update(each.attr for each in found)
        uses.modules.add(module)
        uses.spellings.add(spelling)
        parent, _, last = renames[module].rpartition(".")
        new = Origin(parent, last) if parent and spelling != module else Origin(renames[module], None)
        before = text[file.starts[node.lineno - 1] : file.span(node)[0]]
        rivals = {
            each for _, each in imports if name_of(each) == name_of(new) and (each.name or each.alias or new.name)
        }
        is_unclear = any(name_of(each) == spelling and each != origin for _, each in imports)
        # The package may well offer the definition under its new module's name.
        is_unclear |= new.name in names
        if before.strip() or rivals - {new} or is_unclear or not assigned.isdisjoint([name_of(new), name_of(origin)]):
            continue
        if found := [each for each in found if each.attr in names]:
            if not any(each == new and other in tree.body for other, each in imports):
                line, at = import_line(file, new, getattr(node, "level", 0)), file.starts[node.lineno - 1]
                uses.spans.append(TextSpan(at, at, f"{before}{line}\n"))
            if spelling not in done:
                uses.spans.extend(TextSpan(*file.span(each.value), new.name or new.module) for each in found)
            done.add(spelling)
    uses.spans.sort()
    return uses
