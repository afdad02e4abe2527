"""Fails if an import points upwards, or if the layer that must do no I/O imports something that does."""

import ast
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

# Lowest first.
LAYERS = ("base", "hashline", "workspace", "indexers", "search", "proxy", "workflow", "handlers", "server")
WORKFLOW_LEVELS = {
    "background": 0,
    "checks": 0,
    "git": 1,
    "memory": 1,
    "prompts": 1,
    "jobs": 2,
    "lanes": 3,
    "ulw": 3,
    "gates": 4,
    "quests": 5,
    "evolver": 5,
}
FOR_DECLARATIONS = ("handlers.tools.", "base.spelling.")
WIRE = {"pygls", "lsprotocol", "mcp", "argparse"}
INPUT_AND_OUTPUT = {"os", "io", "pathlib", "shutil", "sqlite3", "subprocess", "sys", "threading", "time"}


def imports(root: Path, file: Path) -> Iterator[tuple[int, str]]:
    package = ".".join(["pillion", *file.relative_to(root).parent.parts])
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((node.lineno, f"{module}.{alias.name}") for alias in node.names)


def objection(file: Path, module: str) -> str | None:
    layer = file.parts[0]
    top, _, rest = module.partition(".")
    if top == "pillion" and rest.partition(".")[0] not in LAYERS[: LAYERS.index(layer) + 1]:
        return f"{layer} may import only from itself and the layers below it"
    if top == "pillion" and file.parts[:2] == ("handlers", "tools") and not rest.startswith(FOR_DECLARATIONS):
        return "declarations import no engine"
    if top == "pillion" and layer == "workflow" and rest.startswith("workflow."):
        own, other = file.parts[1].removesuffix(".py"), rest.split(".")[1]
        if own != other and WORKFLOW_LEVELS[other] >= WORKFLOW_LEVELS[own]:
            return f"workflow/{own} does not stand above workflow/{other}"
    if top in WIRE and layer != "server":
        return "only server knows the wire"
    if top in INPUT_AND_OUTPUT and layer == "hashline":
        return "hashline does no I/O"
    return None


def violations(root: Path) -> list[str]:
    return [
        f"{file.relative_to(root)}:{line}: imports {module}, but {reason}"
        for layer in LAYERS
        for file in sorted((root / layer).rglob("*.py"))
        for line, module in imports(root, file)
        if (reason := objection(file.relative_to(root), module))
    ]


if __name__ == "__main__":
    found = violations(Path(__file__).resolve().parent.parent)
    print("\n".join(found) or "Every import points downwards.")
    sys.exit(bool(found))
