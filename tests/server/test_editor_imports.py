"""The Pi extension's modules import each other in one direction only, types included."""

import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

PI = Path(__file__).parents[2] / "editors/pi"
# `from "./a.ts"`, `import "./a.ts"` and `import("./a.ts")`.
_IMPORT = re.compile(r"""\b(?:from|import)\s*\(?\s*["'](\.{1,2}/[^"']+)["']""")


def imports_in(folder):
    modules = [path.resolve() for path in folder.rglob("*.ts") if "node_modules" not in path.parts]
    return {path: {(path.parent / name).resolve() for name in _IMPORT.findall(path.read_text())} for path in modules}


def circle_in(imports):
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return [path.name for path in error.args[1]]
    return []


def test_the_pi_extension_has_no_import_circle():
    imports = imports_in(PI)
    assert len(imports[(PI / "index.ts").resolve()]) > 10
    assert set().union(*imports.values()) <= set(imports)
    assert circle_in(imports) == []


def test_a_circle_through_a_type_import_is_found(tmp_path):
    (tmp_path / "a.ts").write_text('import {\n  b,\n} from "./b.ts";\n')
    (tmp_path / "b.ts").write_text('import type { A } from "./a.ts";\n')
    assert set(circle_in(imports_in(tmp_path))) == {"a.ts", "b.ts"}
