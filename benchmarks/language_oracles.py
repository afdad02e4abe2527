"""Other programs' lists of a project's definitions, as sets of file, name and line."""

import asyncio
import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import install_servers
import toolbox

Definition = tuple[str, str, int]


def ctags(language: str, kinds: str, root: Path, files: list[str]) -> Iterator[Definition]:
    program = toolbox.conda("ctags", "universal-ctags>=6.2,<7") / "ctags"
    options = [f"--language-force={language}", f"--kinds-{language}={kinds}", "--extras=-{anonymous}-{subparser}"]
    command = [program, "--options=NONE", *options, "--excmd=number", "--sort=no", "-f", "-", "-L", "-"]
    for row in _output(command, root, "\n".join(files)).splitlines():
        name, file, line = row.split("\t")[:3]
        yield file, name.replace("\\\\", "\\"), int(line.removesuffix(';"'))


def kotlin_ctags(root: Path, files: list[str]) -> Iterator[Definition]:
    """ctags lists each lambda, its parameters and the variables of loops as methods. They are left out."""
    lines = {file: (root / file).read_text().split("\n") for file in files}
    for file, name, line in ctags("Kotlin", "icomT", root, files):
        is_variable = re.search(rf"\b(?:for|when) \(.*\b{re.escape(name)}\b", lines[file][line - 1])
        if (
            name != "<lambda>"
            and not is_variable
            and not re.search(rf"(?:^|\{{)[^{{=]*\b{re.escape(name)}\b[^{{=(]*->\s*(?:$|.*\}})", lines[file][line - 1])
        ):
            yield file, name, line


def cpp_ctags(root: Path, files: list[str]) -> Iterator[Definition]:
    """ctags takes uses of macros, such as `TEST`, for functions. So only macros may be named in capitals.

    It also lists `a` for `namespace a::b`, where an outline has the one name `a::b`.
    """
    lines = {file: (root / file).read_text(errors="replace").split("\n") for file in files}
    yield from ctags("C++", "d", root, files)
    for file, name, line in ctags("C++", "cefgmnstuvp", root, files):
        is_qualifier = re.match(rf"\s*namespace (?:\w+::)*{re.escape(name)}::", lines[file][line - 1])
        if not (is_qualifier or re.fullmatch(r"[A-Z][A-Z\d_]{3,}", name)):
            yield file, name, line


_RUBY = """
def walk(node, file)
  return unless node.is_a?(RubyVM::AbstractSyntaxTree::Node)
  parts = node.children
  name = case node.type
         when :DEFN then parts[0]
         when :DEFS then parts[1]
         when :CLASS, :MODULE then parts[0].children.last
         when :ALIAS then parts[0].children[0]
         when :CDECL then parts[0].is_a?(Symbol) ? parts[0] : parts[0].children.last
         end
  puts JSON.dump([file, name.to_s, node.first_lineno]) if name
  parts.each { |each| walk(each, file) }
end
ARGV.each { |file| walk(RubyVM::AbstractSyntaxTree.parse_file(file), file) }
"""


def ruby(root: Path, files: list[str]) -> Iterator[Definition]:
    program = toolbox.conda("ruby", "ruby>=3.3,<5") / "ruby"
    for row in _output([program, "-rjson", "-e", _RUBY, *files], root).splitlines():
        yield tuple(json.loads(row))


_ELIXIR = """
definers = ~w(def defp defmacro defmacrop defguard defguardp defdelegate defmodule defprotocol)a
for file <- System.argv(), node <- Macro.prewalker(Code.string_to_quoted!(File.read!(file))) do
  with {definer, place, [head | _]} <- node, true <- definer in definers do
    case with({:when, _, [inner | _]} <- head, do: inner) do
      {:__aliases__, _, names} -> IO.puts("#{file}\\t#{List.last(names)}\\t#{place[:line]}")
      {name, _, _} when is_atom(name) -> IO.puts("#{file}\\t#{name}\\t#{place[:line]}")
      _ -> nil
    end
  end
end
"""


def elixir(root: Path, files: list[str]) -> Iterator[Definition]:
    folder = toolbox.conda("elixir", "elixir>=1.15,<2")
    command = ["env", f"PATH={folder}:/usr/bin:/bin", "elixir", "-e", _ELIXIR, "--", *files]
    for file, name, line in (row.split("\t") for row in _output(command, root).splitlines()):
        yield file, name, int(line)


def hasktags(root: Path, files: list[str]) -> Iterator[Definition]:
    program = toolbox.debian("hasktags", "hasktags") / "usr/bin/hasktags"
    lines = {file: (root / file).read_text().split("\n") for file in files}
    for row in _output([program, "--ctags", "--extendedctag", "-o", "-", *files], root).splitlines():
        if not row.startswith("!"):
            name, file, _, kind = row.split("\t")[:4]
            line = int(re.findall(r"\tline:(\d+)", row)[0])
            # Not the module, the names that it makes up for instances, or the arguments and guards that it misreads.
            is_misread = kind in ("fi", "pattern") and not re.match(
                rf"\s*(?:pattern |[^|=]*[( `](?=\W))?\(?{re.escape(name)}", lines[file][line - 1]
            )
            # It also takes keywords for names, and the left operand in the definition of an operator.
            is_operand = kind == "fi" and re.match(
                rf"\s*(?:[A-Z_']|{re.escape(name)} (?![=|] |[=|]$)[-!$%&*+./<=>?^|~`])", lines[file][line - 1]
            )
            is_keyword = name in ("type", "family", "instance", "foreign", "(", ")")
            if kind not in ("m", "i") and not (is_misread or is_operand or is_keyword):
                yield file, name, line


_SCALAMETA = """
const { parseSource } = require(process.argv[1]), fs = require("fs");
for (const file of process.argv.slice(2)) {
  const text = fs.readFileSync(file, "utf8");
  const tree = ["Scala213", "Scala3"].map((dialect) => parseSource(text, { dialect })).find((each) => !each.error);
  const lineOf = (name) => text.slice(0, name.pos.start).split("\\n").length;
  const tell = (name) => console.log(JSON.stringify([file, name.value, lineOf(name)]));
  (function walk(node, isMember) {
    if (Array.isArray(node)) return node.forEach((each) => walk(each, isMember));
    if (!node || !node.type) return;
    if (/^(De(fn|cl)\\.|Pkg\\.Object)/.test(node.type)) {
      if (node.name && node.name.value) tell(node.name);
      if (node.pats && isMember) node.pats.forEach((each) => each.name && tell(each.name));
    }
    Object.values(node).forEach((each) => walk(each, /^(Template|Source|Pkg)/.test(node.type)));
  })(tree, true);
}
"""


def scalameta(root: Path, files: list[str]) -> Iterator[Definition]:
    module = toolbox.npm("scalameta", "scalameta-parsers@4") / "scalameta-parsers"
    for row in _output([toolbox.node() / "node", "-e", _SCALAMETA, module, *files], root).splitlines():
        yield tuple(json.loads(row))


_ROSLYN = """
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;
foreach (var file in args)
  foreach (var node in CSharpSyntaxTree.ParseText(System.IO.File.ReadAllText(file)).GetRoot().DescendantNodes()) {
    var name = node switch {
      BaseTypeDeclarationSyntax each => each.Identifier,
      DelegateDeclarationSyntax each => each.Identifier,
      MethodDeclarationSyntax each => each.Identifier,
      LocalFunctionStatementSyntax each => each.Identifier,
      ConstructorDeclarationSyntax each => each.Identifier,
      PropertyDeclarationSyntax each => each.Identifier,
      EventDeclarationSyntax each => each.Identifier,
      EnumMemberDeclarationSyntax each => each.Identifier,
      VariableDeclaratorSyntax { Parent.Parent: BaseFieldDeclarationSyntax } each => each.Identifier,
      _ => default(SyntaxToken),
    };
    if (name.Text != "")
      System.Console.WriteLine($"{file}\\t{name.Text}\\t{name.GetLocation().GetLineSpan().StartLinePosition.Line + 1}");
  }
"""


def roslyn(root: Path, files: list[str]) -> Iterator[Definition]:
    """C#'s own parser. It skips what an `#if` leaves out when no symbol is defined."""
    sdk = toolbox.conda("dotnet", "dotnet>=10,<11").parent / "lib/dotnet"
    (compiler,) = sdk.glob("sdk/*/Roslyn/bincore")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "list.cs").write_text(_ROSLYN)
        shutil.copy(compiler / "csc.runtimeconfig.json", folder / "list.runtimeconfig.json")
        own = [shutil.copy(compiler / f"Microsoft.CodeAnalysis{each}.dll", folder) for each in ("", ".CSharp")]
        libraries = (f"-r:{each}" for each in (*own, *sdk.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll")))
        dotnet = ["env", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", sdk / "dotnet", "exec"]
        _output([*dotnet, compiler / "csc.dll", "-out:list.dll", *libraries, "list.cs"], folder)
        rows = _output([*dotnet, folder / "list.dll", *files], root).splitlines()
    for file, name, line in (row.split("\t") for row in rows):
        yield file, name, int(line)


def dart_analyser(root: Path, files: list[str]) -> list[Definition]:
    from pygls.client import JsonRPCClient

    def flat(file, symbols):
        for each in symbols:
            # A test is no definition to the other oracles.
            if not each["name"].endswith('")'):
                yield file, each["name"].rpartition(".")[2], each["selectionRange"]["start"]["line"] + 1
            yield from flat(file, each.get("children", ()))

    async def ask() -> list[Definition]:
        client = JsonRPCClient()
        for method in ("textDocument/publishDiagnostics", "$/analyzerStatus", "window/logMessage"):
            client.feature(method)(lambda _: None)
        await client.start_io(str(install_servers.dart()[0] / "dart"), "language-server")
        capabilities = {"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}}
        send = client.protocol.send_request_async
        await send("initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": capabilities})
        client.protocol.notify("initialized", {})
        found: list[Definition] = []
        for file in files:
            found += flat(
                file, await send("textDocument/documentSymbol", {"textDocument": {"uri": (root / file).as_uri()}}) or ()
            )
        await send("shutdown", None)
        client.protocol.notify("exit", None)
        await client.stop()
        return found

    return asyncio.run(ask())


def lizard(root: Path, files: list[str]) -> Iterator[Definition]:
    """It knows functions only. Accessors are part of their property here."""
    from lizard import analyze_file

    for file in files:
        for each in analyze_file(str(root / file)).function_list:
            if each.name not in ("get", "set", "willSet", "didSet"):
                yield file, each.name, each.start_line


def postgresql(root: Path, files: list[str]) -> Iterator[Definition]:
    """PostgreSQL's own parser. psql's commands, and variables that are filled in, are taken out first."""
    import pglast

    names = {
        "CreateStmt": lambda each: each.relation.relname,
        "CreateTableAsStmt": lambda each: each.into.rel.relname,
        "ViewStmt": lambda each: each.view.relname,
        "IndexStmt": lambda each: each.idxname,
        "CreateFunctionStmt": lambda each: each.funcname[-1].sval,
        "CreateTrigStmt": lambda each: each.trigname,
        "CreateSeqStmt": lambda each: each.sequence.relname,
        "CreateSchemaStmt": lambda each: each.schemaname,
        "CreatedbStmt": lambda each: each.dbname,
        "CreatePolicyStmt": lambda each: each.policy_name,
        "CompositeTypeStmt": lambda each: each.typevar.relname,
        "CreateEnumStmt": lambda each: each.typeName[-1].sval,
        "CreateDomainStmt": lambda each: each.domainname[-1].sval,
    }
    for file in files:
        text = re.sub(r"(?<![:\w]):(?=[A-Z_]{3})", "_", re.sub(r"(?m)^\\.*", "", (root / file).read_text()))
        text = re.sub(r"@(\w+)@", r"_\1_", text)
        try:
            statements = pglast.parse_sql(text)
        except pglast.Error:
            continue
        for raw in statements:
            name = names.get(type(raw.stmt).__name__, lambda _: None)(raw.stmt)
            if name and (start := re.compile(r"(?im)^\s*+(create)\b").search(text, raw.stmt_location)):
                yield file, name, text.count("\n", 0, start.start(1)) + 1
            for each in getattr(raw.stmt, "tableElts", None) or ():
                if hasattr(each, "colname"):
                    yield file, each.colname, text.count("\n", 0, each.location) + 1


def _output(command: list, root: Path, given: str = "") -> str:
    return subprocess.run(command, cwd=root, input=given, capture_output=True, text=True, check=True).stdout


# By grammar: the oracle's name, and its function. ctags is asked for all but locals, labels and imports.
ORACLES = {
    "csharp": ("Roslyn", roslyn),
    "ruby": ("Ruby's parser", ruby),
    "php": ("ctags", partial(ctags, "PHP", "cdfint")),
    "kotlin": ("ctags", kotlin_ctags),
    "elixir": ("Elixir's parser", elixir),
    "cpp": ("ctags", cpp_ctags),
    "haskell": ("hasktags", hasktags),
    "scala": ("Scalameta", scalameta),
    "dart": ("Dart's analyser", dart_analyser),
    "swift": ("lizard", lizard),
    "sql": ("PostgreSQL's parser", postgresql),
}
