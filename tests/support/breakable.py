"""Projects to break at random, and their languages' own checkers.

A project has many units of one shape. Each is reached by one route only, so that no other file's error can cover for
a dependent that Pillion misses. In a text, `@@` stands for the unit's letter.
"""

import json
import re
import subprocess
from collections.abc import Callable
from typing import NamedTuple

import install_servers

# More than a change's reply opens.
CROWD = 52


class Breakable(NamedTuple):
    fixed: dict[str, str]
    unit_path: str
    unit: str
    # The files that reach a unit, by the name of the route. Those that several routes give are joined.
    routes: dict[str, dict[str, str]]
    # A sound user of the unit, of which the route `crowd` gets many. `##` stands for its number.
    bystander: tuple[str, str]
    # Replacements in a unit, by name.
    edits: dict[str, tuple[str, str]]
    moves: list[str]
    # Gives the path, the line and the message of each error.
    check: Callable[..., list[tuple[str, str, str]]]


def errors_of(project, pattern, *command, folder=""):
    done = subprocess.run(command, cwd=project.root / folder, env=project.env, capture_output=True, text=True)
    found = re.findall(pattern, done.stdout + done.stderr, re.MULTILINE)
    assert bool(found) == bool(done.returncode), done.stdout + done.stderr
    return found


def ty_check(project):
    pattern = r"^(\S+\.py):(\d+):\d+: (error\[.*?\])"
    return errors_of(project, pattern, "ty", "check", "--output-format=concise", "--exit-zero-on-warning")


def tsc_check(project):
    tsc, pattern = install_servers.typescript_7()[0] / "tsc", r"^(\S+\.ts)\((\d+),\d+\): error (TS\d+)"
    found = (errors_of(project, pattern, tsc, "--noEmit", "--pretty", "false", "-p", each) for each in ("one", "two"))
    return sorted({error for errors in found for error in errors})


def go_build(project):
    return errors_of(project, r"^(\S+\.go):(\d+):\d+: (.*)", "go", "build", "-gcflags=-e", "./...")


PYTHON = Breakable(
    {"pyproject.toml": "", "core/__init__.py": "", "mid/__init__.py": "", "app/__init__.py": ""},
    "core/unit_@@.py",
    """from decimal import Decimal as Money_@@

LIMIT_@@ = 10


class Box_@@:
    size: int = 1

    def __init__(self) -> None:
        start = 1
        self.count_@@ = start

    def area(self, scale: int) -> int:
        return scale


def make_@@(width: int) -> Box_@@:
    print("making")
    return Box_@@()
""",
    {
        "direct": {
            "app/direct_@@.py": "from core.unit_@@ import LIMIT_@@, Money_@@, make_@@\n\n"
            "print(make_@@(1).area(2) + make_@@(1).size + make_@@(1).count_@@ + LIMIT_@@, Money_@@(1).sqrt())\n"
            "older: str = 1\n"
        },
        "alias": {
            "core/__init__.py": "from .unit_@@ import make_@@ as build_@@\n",
            "app/alias_@@.py": "import core\n\nprint(core.build_@@(1).area(2) + core.build_@@(1).size)\n",
        },
        "star": {
            "mid/all_@@.py": "from core.unit_@@ import *\n",
            "app/star_@@.py": "from mid.all_@@ import *\n\n"
            "print(make_@@(1).size + LIMIT_@@ + make_@@(1).count_@@, Money_@@(1).sqrt())\n",
        },
        "variable": {
            "mid/held_@@.py": "from core import unit_@@\n\nheld_@@ = unit_@@.make_@@(1)\ncap_@@ = unit_@@.LIMIT_@@\n",
            "mid/again_@@.py": "from .held_@@ import cap_@@, held_@@\n\nlast_@@ = (\n    held_@@,\n    cap_@@,\n)\n",
            "app/variable_@@.py": "from mid.again_@@ import last_@@\n\nbox, cap = last_@@\n"
            "print(box.size + box.area(1) + box.count_@@ + cap)\n",
        },
        "subclass": {
            "mid/crate_@@.py": "from core.unit_@@ import Box_@@\n\n\nclass Crate_@@(Box_@@): ...\n",
            "app/subclass_@@.py": "from typing import Protocol\n\nfrom mid.crate_@@ import Crate_@@\n\n\n"
            "class Sized_@@(Protocol):\n    size: int\n\n    def area(self, scale: int) -> int: ...\n\n\n"
            "kept_@@: Sized_@@ = Crate_@@()\n",
        },
        "attribute": {
            "mid/shelf_@@.py": "from core.unit_@@ import make_@@\n\n\nclass Shelf_@@:\n"
            "    def __init__(self) -> None:\n        made = make_@@(1)\n        self.top_@@ = made\n",
            "app/attribute_@@.py": "from mid.shelf_@@ import Shelf_@@\n\n"
            "print(Shelf_@@().top_@@.size + Shelf_@@().top_@@.area(1))\n",
        },
        "crowd": {
            "zone/last_@@.py": "from core.unit_@@ import LIMIT_@@, make_@@\n\n"
            "print(make_@@(1).area(2) + make_@@(1).size + make_@@(1).count_@@ + LIMIT_@@)\n"
        },
    },
    ("core/near_@@_##.py", "from core.unit_@@ import LIMIT_@@, Box_@@, make_@@\n# size area count_@@\n"),
    {
        "parameter": ("(width: int)", "(width: int, height: int)"),
        "result": ('-> Box_@@:\n    print("making")\n    return Box_@@()', "-> str:\n    return ''"),
        "field": ("size: int = 1", "size: str = ''"),
        "method": ("scale: int)", "scale: int, unit: str)"),
        "no method": ("def area", "def surface"),
        "no function": ("def make_@@", "def create_@@"),
        "constant": ("= 10", "= 'ten'"),
        "body": ("start = 1", "start = 'one'"),
        "import": ("import Decimal as", "import Clamped as"),
        "harmless": ('"making"', '"made"'),
    },
    ["core/moved_@@.py", "other/unit_@@.py"],
    ty_check,
)

_OPTIONS = {"strict": True, "noEmit": True, "types": [], "lib": ["es5"], "skipLibCheck": True}
TYPESCRIPT = Breakable(
    {
        "one/tsconfig.json": json.dumps({"compilerOptions": _OPTIONS}),
        "two/tsconfig.json": json.dumps({"compilerOptions": _OPTIONS | {"paths": {"@kit": ["../one/core/index.ts"]}}}),
    },
    "one/core/unit_@@.ts",
    """export const LIMIT_@@ = 10;

export class Box_@@ {
  size: number = 1;
  area(scale: number): number {
    return scale;
  }
  count() {
    const start = 1;
    return start;
  }
}

export function make_@@(width: number): Box_@@ {
  void "making";
  return new Box_@@();
}

export default make_@@;
""",
    {
        "direct": {
            "one/app/direct_@@.ts": 'import { LIMIT_@@, make_@@ } from "../core/unit_@@";\n'
            "Math.max(make_@@(1).area(2), make_@@(1).size, make_@@(1).count(), LIMIT_@@);\n"
            "export const older_@@: string = 1;\n"
        },
        "alias": {
            "one/mid/named_@@.ts": 'export {\n  make_@@ as build_@@,\n} from "../core/unit_@@";\n',
            "one/app/alias_@@.ts": 'import { build_@@ } from "../mid/named_@@";\n'
            "Math.max(build_@@(1).area(2), build_@@(1).size, build_@@(1).count());\n",
        },
        "default": {
            "one/mid/took_@@.ts": 'import maker_@@ from "../core/unit_@@";\n'
            "export function took_@@() {\n  const made = maker_@@(1);\n  return made;\n}\n",
            "one/app/default_@@.ts": 'import { took_@@ } from "../mid/took_@@";\n'
            "Math.max(took_@@().area(2), took_@@().size, took_@@().count());\n",
        },
        "namespace": {
            "one/mid/whole_@@.ts": 'import * as all_@@ from "../core/unit_@@";\nexport const whole_@@ = all_@@;\n',
            "one/app/namespace_@@.ts": 'import { whole_@@ } from "../mid/whole_@@";\n'
            "Math.max(whole_@@.default(1).area(2), whole_@@.default(1).size, whole_@@.default(1).count());\n",
        },
        "subclass": {
            "one/mid/crate_@@.ts": 'import { Box_@@ } from "../core/unit_@@";\n'
            "export class Crate_@@ extends Box_@@ {}\n",
            "one/mid/sized_@@.ts": "export interface Sized_@@ {\n  size: number;\n  area(scale: number): number;\n"
            "  count(): number;\n}\n",
            "one/app/subclass_@@.ts": 'import { Crate_@@ } from "../mid/crate_@@";\n'
            'import { Sized_@@ } from "../mid/sized_@@";\nexport const kept_@@: Sized_@@ = new Crate_@@();\n',
        },
        "project": {
            "one/core/index.ts": 'export * from "./unit_@@";\n',
            "two/project_@@.ts": 'import { LIMIT_@@, make_@@ } from "@kit";\n'
            "Math.max(make_@@(1).area(2), make_@@(1).size, make_@@(1).count(), LIMIT_@@);\n",
        },
        "crowd": {
            "one/zone/last_@@.ts": 'import { LIMIT_@@, make_@@ } from "../core/unit_@@";\n'
            "Math.max(make_@@(1).area(2), make_@@(1).size, make_@@(1).count(), LIMIT_@@);\n"
        },
    },
    ("one/core/near_@@_##.ts", "export {};\n// unit_@@ LIMIT_@@ Box_@@ make_@@ size area count\n"),
    {
        "parameter": ("(width: number)", "(width: number, height: number)"),
        "result": ('Box_@@ {\n  void "making";\n  return new Box_@@();', 'string {\n  return "";'),
        "field": ("size: number = 1", 'size: string = ""'),
        "method": ("scale: number)", "scale: number, unit: string)"),
        "no method": ("area(", "surface("),
        "no export": ("export function", "function"),
        "no default": ("export default make_@@;\n", ""),
        "constant": ("= 10", '= "ten"'),
        "body": ("start = 1", 'start = "one"'),
        "harmless": ('"making"', '"made"'),
    },
    ["one/core/moved_@@.ts", "one/other/unit_@@.ts"],
    tsc_check,
)

GO = Breakable(
    {"go.mod": "module example.test/m\n\ngo 1.22\n"},
    "core/@@/unit.go",
    """package @@

const Limit_@@ = 10

type Box_@@ struct {
	Size int
}

func (b Box_@@) Area(scale int) int {
	return scale
}

func Make_@@(width int) Box_@@ {
	println("making")
	return Box_@@{}
}
""",
    {
        "direct": {
            "app/direct_@@/a.go": 'package direct\n\nimport "example.test/m/core/@@"\n\n'
            "var N int = @@.Make_@@(1).Area(2) + @@.Make_@@(1).Size + @@.Limit_@@\n\nvar Older string = 1\n"
        },
        "package": {
            "core/@@/beside.go": "package @@\n\nvar N int = Make_@@(1).Area(2) + Make_@@(1).Size + Limit_@@\n",
        },
        "alias": {
            "mid/named_@@/a.go": 'package named\n\nimport kit "example.test/m/core/@@"\n\n'
            "var Build_@@ = kit.Make_@@\n\nconst Cap_@@ = kit.Limit_@@\n",
            "app/alias_@@/a.go": 'package alias\n\nimport named "example.test/m/mid/named_@@"\n\n'
            "var N int = named.Build_@@(1).Area(2) + named.Build_@@(1).Size + named.Cap_@@\n",
        },
        "embedded": {
            "mid/crate_@@/a.go": 'package crate\n\nimport "example.test/m/core/@@"\n\n'
            "type Crate_@@ struct {\n\t@@.Box_@@\n}\n",
            "mid/crate_@@/b.go": "package crate\n\nfunc New_@@() Crate_@@ {\n\treturn Crate_@@{}\n}\n",
            "app/embedded_@@/a.go": "package embedded\n\ntype Sized interface {\n\tArea(scale int) int\n}\n",
            "app/embedded_@@/b.go": 'package embedded\n\nimport crate "example.test/m/mid/crate_@@"\n\n'
            "var Kept Sized = crate.New_@@()\n\nvar N int = crate.New_@@().Size\n",
        },
        "crowd": {
            "zone/last_@@/a.go": 'package last\n\nimport "example.test/m/core/@@"\n\n'
            "var N int = @@.Make_@@(1).Area(2) + @@.Make_@@(1).Size + @@.Limit_@@\n"
        },
    },
    ("core/@@/near_##.go", "package @@\n\n// Limit_@@ Box_@@ Make_@@ Size Area\n"),
    {
        "parameter": ("(width int)", "(width, height int)"),
        "result": ('Box_@@ {\n\tprintln("making")\n\treturn Box_@@{}', 'string {\n\treturn ""'),
        "field": ("Size int", "Size string"),
        "method": ("scale int)", "scale int, unit string)"),
        "no method": ("Area(", "Surface("),
        "receiver": ("(b Box_@@)", "(b *Box_@@)"),
        "no function": ("func Make_@@", "func Create_@@"),
        "constant": ("= 10", '= "ten"'),
        "harmless": ('"making"', '"made"'),
    },
    ["core/@@/moved.go", "other/@@/unit.go"],
    go_build,
)


def files_of(language):
    """The project, and each route's unit."""
    files, letters = dict(language.fixed), {}
    for letter, (route, users) in zip("abcdefghij", language.routes.items(), strict=False):
        letters[route] = letter = f"u{letter}"
        path, text = language.bystander
        crowd = {path.replace("##", str(n)): text for n in range(CROWD if route == "crowd" else 0)}
        for path, text in ({language.unit_path: language.unit} | users | crowd).items():
            path = path.replace("@@", letter)
            files[path] = files.get(path, "") + text.replace("@@", letter)
    return files, letters
