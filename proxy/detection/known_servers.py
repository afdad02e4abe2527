"""The languages, their servers, and each server's quirks. The proxy goes by these fields, not by a server's name.

In a server's strings `{cache}` is a folder of its own outside the workspace, `{interpreter}` the
project's interpreter and `{venv}` its virtual environment. An entry that names a missing one is dropped.
"""

import os
import re
from collections.abc import Mapping
from typing import Literal

from attrs import Factory, frozen

from ...hashline.document import Document
from ...workspace.settings.servers import DiagnosticsSignal
from ..replies.fields import Json


@frozen
class Language:
    """One language's files, projects, names and rules of import."""

    name: str
    # LSP's language id, by file extension.
    ids: Mapping[str, str]
    # The nearest folder with one of these is the project's root,
    markers: tuple[str, ...] = ()
    # unless a folder above groups projects: it has a file of this name whose text matches.
    groups: tuple[tuple[str, str], ...] = ()
    # Other files whose changes the server must hear of, by the end of their name.
    configuration: tuple[str, ...] = ()
    # The endings of other files that hold such code, which its servers do not search.
    embedded_in: tuple[str, ...] = ()
    # Where a project keeps programs of its own.
    program_folders: tuple[str, ...] = ()
    # Installed packages are not watched, so a change in one of these folders restarts the server.
    package_folders: tuple[str, ...] = ()
    identifier: str = r"[^\W\d]\w*"
    keywords: str = ""

    # A regex over the names of further files that, like the markers, say how the whole project is checked.
    settings: str | None = None
    # A regex over a line whose effect on other files cannot be followed by names.
    opaque: str | None = None
    # A regex over the text of a file whose names others use without importing it.
    shared: str | None = ""
    # An import names a folder, or a file with its extension, rather than a module.
    imports_folders: bool = False
    imports_file_names: bool = False
    # An import may take a module whole, or its default export, under any name.
    imports_whole: bool = False
    # Starts a line that takes in other files by globs, relative to its own folder.
    embed_directive: str | None = None
    # A module is a value, under the name that it was imported by.
    passes_modules: bool = False
    # What a module imports can be imported from it.
    exports_imports: bool = False
    # An attribute's type comes from what methods assign to it.
    infers_attributes: bool = False
    # A regex over the line that opens a group in which a bare name repeats the declaration above it.
    repeating_group: str | None = None
    # The file, in npm's format, that names a package and the file that its importers get.
    manifest: str | None = None
    # The files that put more folders on the import path, and the variable that does the same.
    path_files: tuple[str, str] | None = None

    @property
    def endings(self) -> tuple[str, ...]:
        """Those of all files that its servers read."""
        return *self.ids, *self.markers, *self.configuration

    def is_settings(self, path: str) -> bool:
        name = os.path.basename(path)
        return name in self.markers or bool(self.settings and re.fullmatch(self.settings, name))

    def shares_names(self, document: Document | None) -> bool:
        return bool(document and self.shared is not None and re.search(self.shared, document.normalised))


@frozen
class Interpreter:
    """A second program that a server runs or reads, which the project may bring itself."""

    in_project: tuple[str, ...]
    on_path: tuple[str, ...] = ()
    # Failing those, it is looked for in the folders above the server's own executable.
    above_server: str | None = None
    # One that is only read needs no trust.
    is_run: bool = True
    # The variable that names folders from which it imports modules as it starts.
    import_path: str | None = None


@frozen
class Downloads:
    """What a server fetches because a project names it, and the values that stop that until it is trusted."""

    what: str
    options: Json = Factory(Json)
    settings: Json = Factory(Json)
    environment: Mapping[str, str] = Factory(dict[str, str])


@frozen
class Compiler:
    """A compiler that a server runs.

    It is run over the whole project on this notification, and its findings are pushed.
    """

    notification: str
    progress_token: str


@frozen
class ServerKind:
    """One language server's command, options and quirks."""

    name: str
    language: Language
    command: tuple[str, ...]
    install: str = ""
    interpreter: Interpreter | None = None
    options: Json = Factory(Json)
    settings: Json = Factory(Json)
    environment: Mapping[str, str] = Factory(dict[str, str])
    # The executable is something else if this file, relative to it, exists and does not match.
    only_if: tuple[str, str] | None = None

    # Which of a project's code it runs. Such a server is not started without trust.
    runs: str | None = None
    downloads: Downloads | None = None

    # None: `pull` if the server offers it, else `push`.
    diagnostics: DiagnosticsSignal | None = None
    # It reports nothing unless this program is installed beside it.
    linter: str | None = None
    compiler: Compiler | None = None
    # The code of a diagnostic which says that the file was not analysed.
    skipped_code: str | None = None
    # Words of the error with which it refuses to analyse a file of another build, and what to do about that.
    skipped_error: tuple[str, str] | None = None
    # How it marks the lines that the build's conditions switch off: a diagnostic's code, or a semantic token's type.
    inactive_code: str | None = None
    inactive_token: str | None = None
    # It remembers that a folder was missing, or there, until it is told of the folder itself.
    needs_folder_events: bool = False
    # It may go on missing a package whose folder has since come, so it is started again.
    misses_new_packages: bool = False
    # It ignores the news that a file was created while it has the file open, and goes on failing to import it.
    misses_open_creations: bool = False
    # It checks each file by itself, and so never finds what a change in another has broken.
    checks_files_alone: bool = False
    # It infers what a function returns, so a change in the body can break a caller.
    infers_returns: bool = False
    # It gives some warnings only for code with no errors.
    holds_back_warnings: bool = False
    # It answers that a file which its configuration excludes is clean.
    skips_silently: bool = False
    # A regex over a file's path, a newline and its text, for files that only some builds include.
    conditional: str | None = None
    # It ends lines at these characters too, so it is sent spaces in their place.
    false_line_ends: str = ""
    # It does not end a line at a CR that no LF follows.
    ignores_lone_cr: bool = False
    # Apart from the file that is asked about, it searches the text on disk.
    searches_disk: bool = False
    # It takes a file for unchanged unless its time is later, even across starts, by a cache that this variable names.
    cache_by_time: str | None = None
    # What it may complain of in `experimental/serverStatus` while its answers stay whole.
    harmless_complaint: str = ""

    # Until then its answers are empty or partial, with no error.
    ready_on: Literal["initialized", "log", "quiescent", "indexed"] = "initialized"
    ready_log: str = ""
    # It searches the files that were never opened too, though perhaps only where there is a marker.
    knows_project: bool = False
    needs_marker: bool = False
    # It compiles each file that is opened, which is costly, and learns the file's names only then.
    compiles_on_open: bool = False
    # It silently stops searching after this many files.
    max_files: int | None = None
    # It writes its index beside the marker. This argument points it at a link to the marker in `{cache}`.
    marker_argument: str | None = None


RUST = Language(
    "Rust",
    {".rs": "rust"},
    markers=("Cargo.toml", "rust-project.json"),
    groups=(("Cargo.toml", r"(?m)^[ \t]*\[workspace[\].]"),),
    configuration=("Cargo.lock", "rust-analyzer.toml"),
    identifier=r"(r#|')?[^\W\d]\w*",
    keywords="_ Self abstract as async await become box break const continue crate do dyn else enum extern false "
    "final fn for if impl in let loop macro match mod move mut override priv pub ref return self static struct super "
    "trait true try type typeof unsafe unsized use virtual where while yield",
)
TYPESCRIPT = Language(
    "TypeScript and JavaScript",
    dict.fromkeys((".ts", ".mts", ".cts"), "typescript")
    | dict.fromkeys((".js", ".mjs", ".cjs"), "javascript")
    | {".tsx": "typescriptreact", ".jsx": "javascriptreact"},
    markers=("tsconfig.json", "jsconfig.json", "package.json"),
    groups=(("package.json", r'"workspaces"\s*:'), ("pnpm-workspace.yaml", ""), ("tsconfig.json", r'"references"\s*:')),
    configuration=(".json",),
    embedded_in=(".vue", ".svelte", ".astro", ".html", ".mdx"),
    program_folders=("node_modules/.bin",),
    package_folders=("node_modules",),
    identifier=r"#?(?!\d)[\w$]+",
    keywords="break case catch class const continue debugger default delete do else enum export extends false finally "
    "for function if import in instanceof new null return super switch this throw true try typeof var void while with",
    settings=r"[tj]sconfig\..+\.json",
    opaque=r"^[ \t]*export\s+(?:type\s+)?\*\s*from|^[ \t]*declare\s+(?:global|module)\b|^[ \t]*///\s*<reference",
    shared=r"(?m)^[ \t]*declare\s+(?:global|module)\b|\A(?![\s\S]*(?:^(?:import|export)\b|\brequire\(|\bexports\b))",
    imports_whole=True,
    manifest="package.json",
)
GO = Language(
    "Go",
    {".go": "go"},
    markers=("go.mod", "go.work"),
    groups=(("go.work", ""),),
    configuration=("go.sum",),
    keywords="break case chan const continue default defer else fallthrough for func go goto if import interface map "
    "package range return select struct switch type var",
    opaque=r"^//go:build |^package ",
    imports_folders=True,
    repeating_group=r"const \(",
    embed_directive="//go:embed ",
)
PYTHON = Language(
    "Python",
    {".py": "python", ".pyi": "python"},
    markers=("pyproject.toml", "setup.py", "setup.cfg", "ty.toml", "pyrightconfig.json", ".venv"),
    groups=(("pyproject.toml", r"(?m)^[ \t]*\[tool\.uv\.workspace\]"),),
    embedded_in=(".ipynb", ".pyx"),
    program_folders=(".venv/bin", "venv/bin", "node_modules/.bin"),
    package_folders=("{venv}/lib/*/site-packages",),
    keywords="False None True and as assert async await break class continue def del elif else except finally for "
    "from global if import in is lambda nonlocal not or pass raise return try while with yield",
    opaque=r"\bimport\s+\*|^def __getattr__\b",
    shared=None,
    passes_modules=True,
    exports_imports=True,
    infers_attributes=True,
    path_files=("*.pth", "PYTHONPATH"),
)
ZIG = Language(
    "Zig",
    {".zig": "zig", ".zon": "zig"},
    markers=("build.zig",),
    keywords="addrspace align allowzero and anyframe anytype asm break callconv catch comptime const continue defer "
    "else enum errdefer error export extern fn for if inline linksection noalias noinline nosuspend opaque or orelse "
    "packed pub resume return struct suspend switch test threadlocal try union unreachable var volatile while",
)
C = Language(
    "C and C++",
    {".c": "c", ".h": "c", **dict.fromkeys((".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"), "cpp")},
    markers=("compile_commands.json", "build/compile_commands.json"),
    configuration=("compile_flags.txt", ".clangd", ".inc", ".def"),
    # C++'s further keywords are names in C, and clangd refuses them where they are not.
    keywords="auto break case char const continue default do double else enum extern float for goto if inline int "
    "long register return short signed sizeof static struct switch typedef union unsigned void volatile while",
    opaque=r"^[ \t]*#\s*(?:include|if|el|endif|undef)",
    shared=None,
    imports_file_names=True,
)
LUA = Language(
    "Lua",
    {".lua": "lua"},
    markers=(".luarc.json", ".luarc.jsonc"),
    keywords="and break do else elseif end false for function goto if in local nil not or repeat return then true "
    "until while",
)

_PYTHONS = (".venv/bin/python", "venv/bin/python")
_RUN_PYTHON = Interpreter(_PYTHONS, on_path=("python3", "python"), import_path="PYTHONPATH")
_TSSERVER = "node_modules/typescript/lib/tsserver.js"
# Where typescript-language-server looks by itself, if it is told of none.
_TSSERVERS = (
    _TSSERVER,
    *(f"{each}/typescript/lib/tsserver.js" for each in (".vscode/pnpify", ".yarn/sdks", ".pnpm/sdks")),
)
_TYPINGS = "the type packages of this repository's dependencies"


def _pyright(name: str, install: str) -> ServerKind:
    return ServerKind(
        name,
        PYTHON,
        (f"{name}-langserver", "--stdio"),
        install,
        interpreter=_RUN_PYTHON,
        settings={"python": {"pythonPath": "{interpreter}"}},
        diagnostics="pull",
        skips_silently=True,
        infers_returns=True,
        ready_on="log",
        ready_log=r"Found \d+ source file|No source files found",
        knows_project=True,
    )


# Within a language, the first that is installed and starts is used.
SERVERS = (
    ServerKind(
        "rust-analyzer",
        RUST,
        ("rust-analyzer",),
        "rustup component add rust-analyzer rust-src",
        runs="this repository's build scripts, macros and Cargo settings",
        environment={"CARGO_TARGET_DIR": "{cache}"},
        # A save would cancel the check that is running, and that of a program or a test checks nothing else.
        options={"checkOnSave": False},
        compiler=Compiler("rust-analyzer/runFlycheck", "rust-analyzer/flycheck"),
        holds_back_warnings=True,
        ignores_lone_cr=True,
        skipped_code="unlinked-file",
        inactive_code="inactive-code",
        # Offline, it cannot fetch what the standard library depends on, and does without.
        harmless_complaint=r"(?s)Failed to read Cargo metadata with"
        r" dependencies for sysroot.*?(?=\n\n(?!Caused)[A-Z]|\Z)",
        ready_on="quiescent",
        knows_project=True,
    ),
    ServerKind(
        "tsc",
        TYPESCRIPT,
        ("tsc", "--lsp", "--stdio"),
        "npm install --global typescript@7",
        only_if=("../package.json", r'"version"\s*:\s*"([7-9]|\d\d)'),
        downloads=Downloads(
            _TYPINGS,
            options={"userPreferences": {"disableAutomaticTypeAcquisition": True}},
            settings={
                "typescript": {"disableAutomaticTypeAcquisition": True},
                "js/ts": {"tsserver": {"automaticTypeAcquisition": {"enabled": False}}},
            },
        ),
        infers_returns=True,
    ),
    ServerKind(
        "typescript-language-server",
        TYPESCRIPT,
        ("typescript-language-server", "--stdio"),
        "npm install --global typescript-language-server typescript@6",
        interpreter=Interpreter(_TSSERVERS, above_server=_TSSERVER),
        downloads=Downloads(_TYPINGS, options={"disableAutomaticTypingAcquisition": True}),
        # The syntax server answers while the project loads, and finds no references. Its own file watcher lags.
        options={"tsserver": {"useSyntaxServer": "never", "useClientFileWatcher": True, "path": "{interpreter}"}},
        diagnostics="tsserver",
        misses_open_creations=True,
        infers_returns=True,
        false_line_ends="\u2028\u2029",
    ),
    ServerKind(
        "gopls",
        GO,
        ("gopls",),
        "go install golang.org/x/tools/gopls@latest",
        downloads=Downloads(
            "the modules and the Go toolchain that this repository names",
            # Private modules and checksums are fetched past the proxy.
            environment={"GOTOOLCHAIN": "local", "GOPROXY": "off", "GONOPROXY": "none", "GOSUMDB": "off"},
        ),
        options={"pullDiagnostics": True},
        misses_new_packages=True,
        holds_back_warnings=True,
        ignores_lone_cr=True,
        skipped_error=("no package metadata", "`[lsp.servers.gopls] options.buildFlags` can name its tags"),
        conditional=r"(?m)^//go:build |\A.*_(?:darwin|windows|linux|\w+bsd|js|wasm|amd64|arm|arm64|386)(?:_test)?\.go$",
        knows_project=True,
        needs_marker=True,
    ),
    ServerKind(
        "ty",
        PYTHON,
        ("ty", "server"),
        "pipx install ty",
        interpreter=Interpreter(_PYTHONS, on_path=("python3", "python"), is_run=False),
        environment={"VIRTUAL_ENV": "{venv}"},
        needs_folder_events=True,
        diagnostics="pull",
        skips_silently=True,
        knows_project=True,
    ),
    _pyright("basedpyright", "pipx install basedpyright"),
    _pyright("pyright", "npm install --global pyright"),
    ServerKind(
        "pylsp",
        PYTHON,
        ("pylsp",),
        "pipx install 'python-lsp-server[pyflakes]'",
        runs="plugins that can load this repository's code",
        interpreter=_RUN_PYTHON,
        settings={"pylsp": {"plugins": {"jedi": {"environment": "{interpreter}"}}}},
        diagnostics="versioned",
        linter="pyflakes",
        checks_files_alone=True,
        searches_disk=True,
        environment={"XDG_CACHE_HOME": "{cache}/parsed"},
        cache_by_time="XDG_CACHE_HOME",
        max_files=30,
    ),
    ServerKind("zls", ZIG, ("zls",), "brew install zls", runs="this repository's build.zig"),
    ServerKind(
        "clangd",
        C,
        ("clangd", "--rename-file-limit=0", "--limit-references=0", "--use-dirty-headers", "--log=error"),
        "apt install clangd",
        diagnostics="versioned",
        ready_on="indexed",
        knows_project=True,
        needs_marker=True,
        compiles_on_open=True,
        ignores_lone_cr=True,
        inactive_token="comment",
        marker_argument="--compile-commands-dir={cache}",
    ),
    ServerKind(
        "lua-language-server",
        LUA,
        ("lua-language-server", "--logpath={cache}/log", "--metapath={cache}/meta"),
        "brew install lua-language-server",
        diagnostics="push",
        knows_project=True,
    ),
)
