"""Callers, callees and tests, with no language server.

A line that ends in a mark must be listed so: `!` as certain and `?` as unsure. No other line may be listed.
"""

import re
import shutil

import pytest

from support.project import Project

CASES = {
    "python imports": (
        "pkg.tools.helper",
        """
--- src/pkg/__init__.py
from .tools import helper
--- src/pkg/tools.py
def helper(): ...
def own():
    helper()  # !
--- src/pkg/other.py
def helper(): ...
helper()
--- src/pkg/users.py
import pkg.tools
import pkg.tools as t
import library
from . import tools, other
from .tools import helper as aid
pkg.tools.helper()  # !
t.helper()  # !
tools.helper()  # !
aid()  # !
other.helper()
library.helper()
--- tests/test_it.py
from pkg import helper
def test_plain():
    helper()  # !
def test_shadowed(helper):
    helper()  # ?
def test_nested():
    def helper(): ...
    helper()
--- tests/test_library.py
from library import helper
helper()
--- web.js
helper()
""",
    ),
    "a library named like a module": (
        "dumps",
        """
--- pkg/__init__.py
--- pkg/json.py
def dumps(): ...
--- pkg/a.py
import json
from . import json as own
json.dumps()
own.dumps()  # !
""",
    ),
    "python methods": (
        "Store.save",
        """
--- store.py
class Store:
    def save(self): ...
    def close(self):
        self.save()  # !
class Draft:
    def save(self): ...
    def close(self):
        self.save()
def open_store() -> Store: ...
--- use.py
from store import Draft, Store, open_store
class Cache(Store):
    def flush(self):
        self.save()  # ?
        super().save()  # ?
class Shop:
    def __init__(self):
        self.store = Store()
    def sell(self, draft: Draft, unknown):
        self.store.save()  # ?
        draft.save()
        unknown.save()
def f(one: "Store | None", shop: Shop):
    one.save()  # ?
    shop.store.save()  # ?
    open_store().save()  # ?
    Store.save(one)  # !
""",
    ),
    "a common word is ambiguous though it is defined once": (
        "Box.get",
        """
--- a.py
class Box:
    def get(self): ...
def f(mapping):
    mapping.get()
""",
    ),
    "a telling name that is defined once": (
        "note_dependency",
        """
--- a.py
class Env:
    def note_dependency(self): ...
--- b.py
def f(env):
    env.note_dependency()  # ?
""",
    ),
    "typescript": (
        "parse",
        """
--- lib/a_parse.ts
export function parse() {}
--- lib/index.ts
export * from "./a_parse.js";
--- use.ts
import { parse as read } from "./lib";
import * as all from "./lib/a_parse";
import { parse } from "yaml";
read(); // !
all.parse(); // !
parse();
JSON.parse("1");
--- old.cjs
const { parse } = require("./lib/a_parse");
parse(); // !
--- app/aliased.tsx
import { parse } from "@/lib/a_parse";
parse(); // ?
""",
    ),
    "a default export under any name": (
        "Button",
        """
--- Button.tsx
export default function Button() {}
--- Page.tsx
import Knob from "./Button";
export const Page = () => <Knob />; // !
""",
    ),
    "this within another function": (
        "View.draw",
        """
--- view.js
class View {
  draw() {}
  show() {
    this.draw(); // !
    return function () {
      this.draw(); // ?
    };
  }
}
""",
    ),
    "go": (
        "codec/json/a.go:Marshal",
        """
--- go.mod
module example.test/app
--- codec/json/a.go
package json
func Marshal() {}
--- codec/json/b.go
package json
func f() {
	Marshal() // !
}
--- own.go
package app
import "example.test/app/codec/json"
func g() {
	json.Marshal() // !
}
--- standard.go
package app
import "encoding/json"
func h() {
	json.Marshal()
}
""",
    ),
    "go methods": (
        "Context.Next",
        """
--- a.go
package app
type Context struct{}
type Rows struct{}
func (r *Rows) Next() {}
--- b.go
package app
func (c *Context) Next() {}
func run(c *Context, r *Rows) {
	c.Next() // ?
	r.Next()
}
""",
    ),
    "java": (
        "Text.trim",
        """
--- src/a/b/Text.java
package a.b;
public class Text {
  static void trim() {}
  void f() {
    trim(); // !
  }
}
--- src/a/c/Use.java
package a.c;
import a.b.Text;
class Use {
  void f(String s) {
    Text.trim(); // !
    s.trim();
  }
}
""",
    ),
    "c goes by name, and only if there is one": (
        "grow",
        """
--- a.h
void grow(void);
--- a.c
void grow(void) {}
void f(void) {
  grow(); // !
}
--- b.c
void g(void) {
  grow(); // ?
}
""",
    ),
    "c namesakes": (
        "a.c:probe",
        """
--- a.c
void probe(void) {}
--- b.c
void probe(void) {}
--- c.c
void g(void) { probe(); }
""",
    ),
    "rust": (
        "tidy",
        """
--- src/lib.rs
mod util;
use crate::util::tidy;
fn f() {
    tidy(); // !
    util::tidy(); // !
}
--- src/grouped.rs
use crate::{other, util::tidy};
fn f() {
    tidy(); // !
}
--- src/util.rs
pub fn tidy() {}
""",
    ),
    "ruby": (
        "Mailer#deliver",
        """
--- mailer.rb
class Mailer
  def deliver(a); end
  def all
    deliver(1) # !
  end
end
--- job.rb
def run(other)
  mailer = Mailer.new
  mailer.deliver(1) # ?
  other.deliver(1)
end
""",
    ),
    "an override is reached through its base, and not through a sibling": (
        "Square.area",
        """
--- shapes.py
class Shape:
    def area(self): ...
    def show(self):
        self.area()  # ?
class Square(Shape[int]):
    def area(self):
        super().area()
class Dot(Shape):
    def show(self):
        self.area()
def f():
    plain = Shape()
    plain.area()
""",
    ),
    "a go interface": (
        "File.Name",
        """
--- a.go
package a
type Named interface{ Name() }
type Sized interface {
	Name()
	Size()
}
type Other interface{ Name(short bool) }
type File struct{}
func (f File) Name() {}
func open() (named Named, err error) {}
type Whole interface {
	Named
	Close()
}
func f(s Sized, o Other, w Whole) {
	w.Name() // ?
	o.Name(true)
	n, _ := open()
	n.Name() // ?
	s.Name()
}
""",
    ),
    "a property is read": (
        "Page.url",
        """
--- a.py
class Page:
    @property
    def url(self): ...
--- b.py
from a import Page
def f(page: Page, other):
    print(page.url)  # ?
    print(other.url)
    # page.url
""",
    ),
    "a class that is passed on under another name, through a file that gathers all": (
        "Base.send",
        """
--- base.ts
import { helper } from "./all";
class Base {
  send<T>() {}
}
export { Base as Parent };
--- child.ts
import { Parent } from "./all";
export class Child extends Parent {}
--- all.ts
export * from "./child";
export * from "./base";
--- use.ts
import { Child } from "./all";
async function f(other) {
  const child = new Child();
  const size = child.#x ? 1 : 2;
  await child.send<string>(); // ?
  size.send();
}
""",
    ),
    "python names that only look like it": (
        "tools.py:helper",
        """
--- tools.py
def helper(): ...
class Kit:
    def helper(): ...
    made = helper()
def starred(
    *, helper,
):
    helper()  # ?
found = [
    helper()  # ?
    for helper in ()
]
--- local.py
from library import *
def one():
    from tools import helper
    helper()  # !
def other():
    helper()
--- passed_on.py
from local import helper
helper()
--- optional.py
try:
    from tools import helper
except ImportError:
    helper = None
def f():
    helper()  # ?
--- fast.py
def helper(): ...
--- overridden.py
from tools import helper
from fast import *
helper()  # ?
--- rebound.py
from tools import helper
def swap(other):
    global helper
    helper = other
def f():
    helper()  # ?
""",
    ),
    "cls as an ordinary variable": (
        "Registry.setup",
        """
--- a.py
class Registry:
    def setup(self): ...
    def add(self, cls):
        cls.setup()
    @classmethod
    def make(
        cls,
    ):
        cls.setup()  # !
    @staticmethod
    def other(cls):
        cls.setup()
""",
    ),
    "a module named like one of the standard library": (
        "getLogger",
        """
--- app/logging.py
def getLogger(): ...
--- app/views.py
import logging
logging.getLogger()  # ?
""",
    ),
    "a test's stand-in for a library": (
        "safe_load",
        """
--- tests/stubs/yaml/__init__.py
def safe_load(): ...
--- app.py
import yaml
yaml.safe_load()  # ?
""",
    ),
    "what a script exports is not what it defines": (
        "a.js:parse",
        """
--- a.js
function parse() {}
function strict() {}
export { strict as parse };
--- use.js
import { parse } from "./a";
parse();
""",
    ),
    "a private namesake behind a file that gathers all": (
        "c.ts:parse",
        """
--- a.ts
function parse() {}
export const other = 1;
--- b.ts
export { parse } from "./c";
--- c.ts
function parse() {}
export {
  parse,
};
--- index.ts
export * from "./a";
export * from "./b";
--- use.ts
import { parse } from "./index";
parse(); // !
""",
    ),
    "a default export is not its module": (
        "create",
        """
--- a.ts
export function create() {}
export default create({ // !
});
--- use.ts
import made from "./a";
import * as all from "./a";
made.create(); // ?
made();
all.create(); // !
""",
    ),
    "commonjs passes another function on": (
        "parse",
        """
--- a.js
function parse() {}
module.exports = { parse: require("yaml").parse };
--- use.js
const a = require("./a");
a.parse(); // ?
""",
    ),
    "java members that may be inherited": (
        "Sink.write",
        """
--- a/Sink.java
package a;
class Sink extends java.io.OutputStream {
  void write(int a) {
    write(new byte[1]); // ?
    this.write(new byte[1]); // ?
  }
}
""",
    ),
    "java inner classes and static imports": (
        "Outer.close",
        """
--- a/b/Outer.java
package a.b;
public class Outer {
  static void close() {}
  class Plain {
    void f() {
      close(); // !
    }
  }
  class In extends InputStream {
    void f() {
      close(); // ?
    }
  }
  Object g() {
    return new InputStream() {
      void h() {
        close(); // ?
      }
    };
  }
}
--- a/c/One.java
package a.c;
import static a.b.Outer.close;
class One {
  void f() {
    close(); // !
  }
}
--- a/c/All.java
package a.c;
import static a.b.Outer.*;
class All {
  void f() {
    close(); // ?
  }
}
""",
    ),
    "a c++ member hides a function": (
        "a.cc:reset",
        """
--- a.h
class Timer {
  void reset() {}
  void stop();
};
--- a.cc
static void reset() {}
void Timer::stop() {
  reset(); // ?
}
void other() {
  reset(); // !
}
""",
    ),
    "c++ overloads in another file, and the global scope": (
        "a.cc:close",
        """
--- b.h
namespace io {
inline void close(char *name) {}
}
--- a.cc
namespace io {
void close(int a) {}
void f() {
  close("a"); // ?
  ::close(1);
}
}
""",
    ),
    "a partial class": (
        "A.cs:Run",
        """
--- A.cs
partial class Job {
  void Run(int a) {}
  void F() {
    Run("a"); // ?
  }
}
--- B.cs
partial class Job {
  void Run(string a) {}
}
""",
    ),
    "kotlin's other receivers": (
        "Log.append",
        """
--- Log.kt
class Log {
  fun append(a: String) {}
  fun f(b: Boolean) {
    append("a") // !
    buildString {
      append("a") // ?
    }
  }
  fun StringBuilder.g() {
    append("a") // ?
  }
}
""",
    ),
    "a crate named like a module": (
        "escape",
        """
--- src/lib.rs
mod regex;
--- src/regex.rs
pub fn escape() {}
mod inner {
    use other::*;
    fn f() {
        escape(); // ?
    }
}
mod tests {
    use super::*;
    fn f() {
        escape(); // !
    }
}
--- src/glob.rs
use regex::escape;
fn f() {
    escape(); // ?
}
--- src/own.rs
use super::regex::escape;
fn f() {
    escape(); // !
}
""",
    ),
    "a parameter of a function with no name": (
        "render",
        """
--- a.js
function render() {}
define(["other"], function (render) {
  function show() {
    render(); // ?
  }
});
function own() {
  render(); // !
}
""",
    ),
    "php's global namespace": (
        "strlen",
        """
--- a.php
<?php
namespace App;
function strlen() {}
function f() {
  strlen(); // !
  \\strlen(); // ?
  Other\\strlen(); // ?
}
""",
    ),
    "a ruby block that runs on another object": (
        "Page#title",
        """
--- a.rb
class Page < Base
  def title(a); end
  def show(other)
    title(1) # !
    other.instance_eval do
      title(1) # ?
    end
  end
end
""",
    ),
    "a name that a statement of the module binds": (
        "handler",
        """
--- a.py
def handler(): ...
for handler in ():
    pass
handler()  # ?
""",
    ),
    "a method of a library's trait": (
        "Glob::as_ref",
        """
--- a.rs
struct Glob;
impl AsRef<Glob> for Glob {
    fn as_ref(&self) {}
}
fn f<P>(path: P, glob: Glob) {
    path.as_ref();
    glob.as_ref(); // ?
}
""",
    ),
    "a method of a library's class": (
        "Tag.toString",
        """
--- Tag.java
class Tag {
  @Override
  public String toString() {}
}
--- Use.java
class Use {
  void f(StringBuilder text, Tag tag) {
    text.toString();
    tag.toString(); // ?
  }
}
""",
    ),
    "imports in a circle": (
        "lost",
        """
--- a.py
from b import lost
lost()
--- b.py
from a import lost
--- c.py
def lost(): ...
""",
    ),
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """Callers are sought in the whole workspace, so each case has that to itself."""
    project = Project(tmp_path_factory.mktemp("edges"))
    yield project, project.client()
    project.close()


def lay_out(project, written):
    for each in project.root.iterdir():
        if each.name != ".git":
            shutil.rmtree(each) if each.is_dir() else each.unlink()
    files = dict(part.split("\n", 1) for part in written.split("--- ")[1:])
    project.write(files)
    return files


@pytest.mark.parametrize("case", CASES)
def test_callers(whole, case):
    (project, agent), (query, written) = whole, CASES[case]
    lines = (
        (path, *each) for path, text in lay_out(project, written).items() for each in enumerate(text.split("\n"), 1)
    )
    expected = {(path, number): line[-1] == "!" for path, number, line in lines if re.search(r" [!?]$", line)}
    path, name = query.split(":") if re.match(r"[\w/]+\.\w+:", query) else ("", query)
    result = agent.call("explore", query=name, constraints=path)
    found = {(each["path"], each["line"]): each["certain"] for each in result["callers"]}
    if case == "imports in a circle":
        assert not any(found.values())
    else:
        assert found == expected
    assert not any(each["certain"] for each in result["callers"] if each["by"] in ("name", "type"))


SHOP = """
--- prices.py
import math
class Rate: ...
def tax(amount): ...
def gross(amount, rate: Rate):
    return math.ceil(tax(amount)) + rate.unknown()
--- till.py
from prices import gross
def ring_up():
    gross(1, None)
--- tests/test_till.py
from till import ring_up
def test_ringing_up():
    ring_up()
"""


def places(edges):
    return [(each["path"], each["line"], each["name"]) for each in edges]


def test_a_symbol_gives_its_definition_callees_and_the_tests_that_reach_it(whole):
    project, agent = whole
    lay_out(project, SHOP)
    result = agent.call("explore", query="`gross()`")
    first = result["results"][0]
    assert (result["mode"], first["path"], first["line"], first["endLine"]) == ("symbol", "prices.py", 4, 5)
    assert places(result["callers"]) == [("till.py", 3, "ring_up")]
    assert places(result["callees"]) == [("prices.py", 3, "tax")]
    assert places(result["tests"]) == [("tests/test_till.py", 3, "test_ringing_up")]
    assert result["tests"][0]["through"] == "ring_up"
    assert places(agent.call("explore", query="Rate")["uses"]) == [("prices.py", 4, "gross")]
    header = next(line for line in result["text"].split("\n") if line.startswith("[till.py#"))
    agent.call("edit", input=f"{header}\nCUT 3")
    assert agent.call("explore", query="gross")["callers"] == []


def test_calls_that_cannot_be_traced_are_counted_and_namesakes_listed(whole):
    project, agent = whole
    lay_out(project, CASES["python methods"][1])
    result = agent.call("explore", query="save")
    assert [each["name"] for each in result["results"][:2]] == ["Store.save", "Draft.save"]
    assert (result["untraced"], "use.py:12" in result["text"]) == (1, True)


def test_a_name_with_no_definition_is_asked_as_a_question(whole):
    project, agent = whole
    lay_out(project, SHOP)
    result = agent.call("explore", query="gross_amount")
    assert (result["mode"], result["results"][0]["name"]) == ("question", "gross")


def test_a_caller_that_may_not_be_read_is_not_listed(whole):
    project, agent = whole
    lay_out(project, SHOP)
    access = [{"source": "a rule", "hidden": [f"{project.root}/till.py"], "readOnly": []}]
    result = agent.call("explore", query="gross", access=access)
    assert (result["callers"], "ring_up" in result["text"]) == ([], False)


def test_generated_and_minified_files_are_traced(whole):
    project, agent = whole
    lay_out(project, "--- a.py\ndef emit(): ...\ndef main():\n" + "    emit()\n" * 1999)
    project.write({"b.js": "function zip(){}" + "".join(f"function f{n}(a){{zip(a)}}" for n in range(3000))})
    assert [len(agent.call("explore", query=name)["callers"]) for name in ("emit", "zip")] == [1999, 1]


def test_notes_count_towards_the_budget(whole):
    project, agent = whole
    lay_out(project, "--- core.py\ndef emit(): ...\n")
    project.write({f"user_{n}.py": b"from core import emit\nemit()  # caf\xe9\n" for n in range(9)})
    for budget in range(500, 900, 13):
        for query in ("emit", "emitting cores"):
            assert len(agent.call("explore", query=query, budget=budget)["text"]) <= budget


CACHES = {
    "include/cache.h": "namespace kit {\nclass Cache {\n public:\n  virtual void Release(int h) = 0;\n};\n}\n",
    "db/table.h": "namespace kit {\nclass Table {\n  Table();\n  void Get();\n"
    "  Cache* cache_;\n  Lock* lock_;\n};\n}\n",
    "db/table.cc": "namespace kit {\nTable::Table() {}\nvoid Table::Get() {\n  cache_->Release(1);\n"
    "  lock_->Release(1);\n}\nvoid Drop(Cache* cache) {\n  cache->Release(2);\n}\n}\n",
    "util/lru.cc": "namespace kit {\nclass Lru : public Cache {\n  void Release(int h) override {}\n};\n"
    "class Lock {\n  void Release(int h) {}\n  Lock* cache_;\n};\n}\n",
}


def test_a_pure_virtual_method_is_traced_through_a_field_within_a_namespace(project):
    project.write(CACHES)
    agent = project.client()
    for query in ("Cache::Release", "Lru::Release"):
        callers = agent.call("explore", query=query)["callers"]
        assert [(each["line"], each["certain"]) for each in callers] == [(4, False), (8, False)]


def test_a_methods_overrides_are_listed_as_unsure(project):
    files = {
        "a.py": "class A:\n    def run(s): ...\nclass B(A): ...\nclass C(B):\n    def run(s): ...\n"
        "class D:\n    def run(s): ...\n",
        "J.java": "interface J {\n  void run();\n}\n",
        "K.java": "class K implements J {\n  @Override public void run() {}\n}\n",
        "r.rs": "trait R {\n  fn run(&self);\n}\nstruct S;\nimpl R for S {\n  fn run(&self) {}\n}\n",
    }
    project.write(CACHES | files)
    agent = project.client()
    for query, line in {"Cache::Release": 3, "A.run": 5, "J.run": 2, "R::run": 6}.items():
        reply = agent.call("explore", query=query)
        assert [(each["line"], each["certain"]) for each in reply["overrides"]] == [(line, False)]
        assert "Overrides:" in reply["text"]


def test_one_much_tested_caller_does_not_fill_the_list_of_tests(project):
    tests = "from lib import outer\n" + "".join(f"def test_{number}():\n    outer()\n" for number in range(9))
    project.write({"lib.py": "def inner(): ...\ndef outer():\n    inner()\n", "test_lib.py": tests})
    assert [each["through"] for each in project.client().call("explore", query="inner")["tests"]] == ["outer"] * 5
