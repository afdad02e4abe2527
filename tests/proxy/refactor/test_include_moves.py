import pytest


@pytest.mark.parametrize(
    ("user", "before", "after"),
    [
        ("src/kit/a.c", '"ibis.h"', '"deep/ibis.h"'),
        ("tests/a.c", '"../src/kit/ibis.h"', '"../src/kit/deep/ibis.h"'),
        ("tests/a.c", '"kit/ibis.h"', '"kit/deep/ibis.h"'),
        ("tests/a.cc", "<kit/ibis.h>", "<kit/deep/ibis.h>"),
        ("tests/a.c", "<ibis.h>", "<ibis.h>"),
        ("other/a.c", '"ibis.h"', '"ibis.h"'),
        ("tests/a.c", '"ibis.h"', '"ibis.h"'),
    ],
)
def test_an_include_follows_the_file_that_it_must_mean(project, user, before, after):
    header = '#include "near.h"\n#include "made.h"\n'
    project.write({"src/kit/ibis.h": header, "src/kit/near.h": "", "other/ibis.h": "", user: f"# include {before}\r\n"})
    references = project.client().call("move", source="src/kit/ibis.h", target="src/kit/deep/")["references"]
    assert (project.root / user).read_bytes().decode() == f"# include {after}\r\n"
    assert project.text("src/kit/deep/ibis.h") == header.replace("near", "../near")
    assert references["complete"] == (before != after or user == "other/a.c")


def test_a_source_that_the_build_lists_follows_and_the_include_path_is_a_doubt(project):
    build = "add_library(kit src/ibis.c)\nset(A ${OTHER}/src/ibis.c) # src/ibis.c\n"
    project.write({"src/ibis.h": "", "src/ibis.c": '#include "ibis.h"\n', "CMakeLists.txt": build})
    project.write({"tests/a.c": '#include "ibis.h"\n'})
    requests = [{"method": "move", "params": {"source": f"src/ibis.{each}", "target": "lib/"}} for each in "ch"]
    references = project.client().call("batch", requests=requests)["references"]
    assert (references["updated"], references["complete"]) == (["CMakeLists.txt"], False)
    assert project.text("CMakeLists.txt") == build.replace("src", "lib", 1)
    assert references["leftovers"] == [{"path": "CMakeLists.txt", "line": 2}]
    assert "`ibis.h`" in references["doubts"][0]


def test_a_header_that_hides_its_namesake_from_now_on_is_a_doubt(project):
    project.write({"a/main.c": '#include "ibis.h"\n', "include/ibis.h": "", "b/ibis.h": ""})
    references = project.client().call("move", source="a/main.c", target="b/")["references"]
    assert "`ibis.h`" in references["doubts"][0]


def test_a_bare_name_in_a_build_script_is_listed(project):
    scripts = {"configure.py": "a = ['ibis']\nb = 'ibis_test'\n", "Makefile": "ibis: main.o\nall: ibis.o\n"}
    project.write({"src/ibis.c": "", "notes.py": "a = 'ibis'\n"} | scripts)
    references = project.client().call("move", source="src/ibis.c", target="src/deep/")["references"]
    assert references["leftovers"] == [{"path": "Makefile", "line": 2}, {"path": "configure.py", "line": 1}]
