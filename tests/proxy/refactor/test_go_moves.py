"""With no language server. In `tests/real/servers/test_moves.py`, gopls judges the result."""

MAIN = """// The main package, for "example.test/m/kit". It has one func.
package main

import "example.test/m/kit"
import (
\t"example.test/m/kitchen"
\t/* "example.test/m/kit" */ deep "example.test/m/kit/deep" // A type.
\t_ `example.test/m/kit/side`
\t"example.test/m/kit/own"
)

var name = "example.test/m/kit"
"""


def test_only_the_imports_of_the_moved_packages_change(project):
    others = {
        "api/kit/own/go.mod": "module example.test/m/kit/own\n",
        "other/go.mod": "module example.test/other\n",
        "other/a.go": 'package other\nimport "example.test/m/kit"\n',
    }
    inner = 'package deep\r\nimport . "example.test/m/kit"\r\n'
    project.write({"api/go.mod": "module example.test/m // Ours\n", "api/main.go": MAIN, "api/kit/deep/a.go": inner})
    project.write(others)
    references = project.client().call("move", source="api/kit", target="api/internal/box")["references"]
    assert (references["updated"], references["doubts"]) == (["api/internal/box/deep/a.go", "api/main.go"], [])
    assert project.text("api/internal/box/deep/a.go") == inner.replace("kit", "internal/box")
    pairs = zip(MAIN.split("\n"), project.text("api/main.go").split("\n"), strict=True)
    assert [new for old, new in pairs if old != new] == [
        'import "example.test/m/internal/box"',
        '\t/* "example.test/m/kit" */ deep "example.test/m/internal/box/deep" // A type.',
        "\t_ `example.test/m/internal/box/side`",
    ]
