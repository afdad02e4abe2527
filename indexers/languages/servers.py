"""What a language's table says of its projects and servers. The proxy goes by these fields, not by a server's name.

In a server's strings `{cache}` is a folder of its own outside the workspace, `{root}` the project's folder,
`{interpreter}` its interpreter and `{venv}` its virtual environment. An entry that names a missing one is dropped.
"""

import os
import re
from collections.abc import Mapping
from typing import Any, Literal

from attrs import Factory, frozen

from ...hashline.document import Document
from ...workspace.settings.servers import DiagnosticsSignal

Json = dict[str, Any]


@frozen
class LooseMembers:
    """The rules for functions and values that stand outside any type, and that several files may define alike."""

    # Regexes: for all that stands before such a name; for a modifier that keeps any definition to its file;
    definer: str
    private: str
    # for a name where it declares a parameter, and so uses nothing;
    parameter: str
    # for a word that lets the name be used without a call;
    uncalled: str
    # for a modifier that ties a definition to its namespace in a way that no import mends;
    tying: str
    # and for what names the class in which the family's other languages find them. Its group is the name.
    named_holder: str
    # Without that, the class has the file's name and this ending.
    holder_ending: str


@frozen
class ImportOrder:
    """How a language's usual tools sort the imports that stand together."""

    # A regex for the whole lines of one import. Those of one `kind` are sorted by their `name`.
    statement: str
    ignores_case: bool = False
    # Where order can change what a program does: a regex by which one of these files asks for sorted imports.
    demand: str = ""
    demanded_in: tuple[str, ...] = ()


@frozen
class Namespaces:
    """The rules of a language in which a file lies in its namespace's folder."""

    suffix: str
    separator: str
    # The keywords that declare a file's namespace, and that import a type.
    declaring: str
    importing: str
    # By the keyword that imports them: a regex for the words that define names in a namespace.
    definitions: Mapping[str, str]
    # Regexes: for comments and strings; for a doc comment's tag, whose group holds types; for what a member follows.
    not_code: str
    types_in_docs: str
    before_member: str
    other_imports: tuple[str, ...] = ()
    has_aliases: bool = False
    # A qualified name starts from the file's namespace, unless the separator comes first.
    has_relative_names: bool = False
    # The file, in Composer's format, that gives folders their namespaces. Without one, folders spell the whole name,
    manifest: str = ""
    # and this regex matches a path up to where that name usually starts.
    source_folder: str = ""
    # A regex for the modifiers that say who can use a definition. Without one of them, only its namespace can.
    reach: str = ""
    # Languages whose files share their namespaces have the same family.
    family: str = ""
    word: str = r"[\w$]+"
    # What ends a statement, if the end of its line does not.
    terminator: str = ";"
    # A regex for code within a string. Its last group that matches is that code.
    interpolation: str = ""
    # A file that gets a new name gives it to its type.
    is_named_after_type: bool = True
    # The folders may leave out the start of the namespace.
    omits_root: bool = False
    members: "LooseMembers | None" = None


@frozen
class Packages:
    """How to tell, in a folder of a language's packages, what has been installed and who uses it."""

    # Globs of the entries that say what a package needs.
    installed: tuple[str, ...]
    # A regex over any path in the folder, whose group is its package's name.
    name: str
    # A regex for an import, whose group is NAMES.
    importing: str
    # A regex for the names that take effect with no import.
    unimported: str | None = None
    # Globs of further entries, of which an install changes one if it leaves the folder itself as it is.
    marks: tuple[str, ...] = ()
    # Without these, what a package needs is read from its imports.
    has_manifests: bool = True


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
    # The files that pin the versions of installed packages, likewise.
    locks: tuple[str, ...] = ()
    # The endings of other files that hold such code, which its servers do not search.
    embedded_in: tuple[str, ...] = ()
    # Where a project keeps programs of its own.
    program_folders: tuple[str, ...] = ()
    # Installed packages are not watched, so a change in one of these folders restarts the server.
    # Each is in the project or above it, or starts with `{venv}`. With no such environment, `{system}` is the
    # interpreter's own prefix, and `{home}` the user's folder.
    package_folders: tuple[str, ...] = ()
    packages: Packages | None = None
    identifier: str = r"[^\W\d]\w*"
    keywords: str = ""
    # Projects have such files beside their code, so nobody is told that its server is missing.
    is_optional: bool = False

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
    # A file by which to know the folder of the language's own library, which nobody edits.
    library_landmark: str | None = None
    # With either of these, Pillion follows moves by itself. `include` is a regex for a line that takes in a file.
    # Its groups are the opening quote or bracket, and the path.
    namespaces: Namespaces | None = None
    include: str | None = None
    import_order: ImportOrder | None = None

    @property
    def endings(self) -> tuple[str, ...]:
        """Those of all files that its servers read."""
        return *self.ids, *self.markers, *self.configuration, *self.locks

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

    # Whether `tests/real/servers` drives it, which the manual tells.
    is_tested: bool = True

    # It lints and formats beside the language's main server,
    is_second: bool = False
    # but only below a folder that has a file of one of these names whose text matches.
    configured_by: tuple[tuple[str, str], ...] = ()

    # Which of a project's code it runs. Such a server is not started without trust.
    runs: str | None = None
    downloads: Downloads | None = None

    # None: `pull` if the server offers it, else `push`.
    diagnostics: DiagnosticsSignal | None = None
    # It finds names by the texts that it is shown, and never by paths. So an open text stands in for a file that is
    # gone, and an empty one hides a file.
    goes_by_open_texts: bool = False
    # While it is busy it calls files clean that are not, so such a push proves nothing about an earlier text.
    pushes_false_clean: bool = False
    # The code of an error about the whole project, which it hangs on whichever file it meets first.
    wandering_code: str | None = None
    # It reports nothing unless this program is installed beside it.
    linter: str | None = None
    compiler: Compiler | None = None
    # A regex for the code, or else the source, of its syntax errors. With None, it never overrules the grammar.
    syntax_codes: str | None = ".*"
    # The code of a diagnostic which says that the file was not analysed.
    skipped_code: str | None = None
    # The code of one which says that the file has more errors than are reported.
    cut_short_code: str | None = None
    # Words of the error with which it refuses to analyse a file of another build, and what to do about that.
    skipped_error: tuple[str, str] | None = None
    # How it marks the lines that the build's conditions switch off: a diagnostic's code, or a semantic token's type.
    inactive_code: str | None = None
    inactive_token: str | None = None
    # It remembers that a folder was missing, or there, until it is told of the folder itself.
    needs_folder_events: bool = False
    # It asks to watch the folders above a project, whether or not it reads anything there.
    watches_above: bool = False
    # It may go on missing a package whose folder has since come, so it is started again.
    misses_new_packages: bool = False
    # It ignores the news that a file was created while it has the file open, and goes on failing to import it.
    misses_open_creations: bool = False
    # It deadlocks if a file is opened, changed and closed before it gets to it. So such a file is opened anew.
    stalls_on_early_change: bool = False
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
