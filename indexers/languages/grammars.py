"""What a language's table says of its syntax. It is plain data, which goes to a worker with each question.

Shared code applies a rule of one language only where a field here asks for it. A field that names a function does so
as "module:function", within this package.
"""

import pkgutil
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

# The usual `template_tag` of a data format: those of Jinja, ERB and Go. Two braces alone may be the format's own.
TEMPLATE_TAG = r"\{%.*|<%.*|\{\{-? ?[\w.$].*"


class Mask(NamedTuple):
    """Valid text that is beyond the grammar, and what the grammar is shown in its place. Every byte keeps its place.

    Each group of `pattern`, or without groups all that it matches, becomes `put` and then `fill`. Line ends stay.
    """

    pattern: str
    put: str = ""
    fill: str = " "
    # Instead of those: the replacement as `re.sub` takes it, which is quicker.
    template: str = ""
    # It applies only inside the matches of this pattern.
    within: str = ""


class Blocks(NamedTuple):
    """Which nodes make up blocks. The first fields are types of node, between spaces.

    A block is a member of a list: of the file, of whatever stands between brackets, or of one of `lists`.
    """

    lists: str = ""
    # Lists that are the body of something, and so may start with their first member.
    bodies: str = ""
    # Branches, which are blocks wherever they stand.
    clauses: str = ""
    # These belong to the node after them,
    decorators: str = ""
    # and these to the node within them.
    wrappers: str = ""
    # Branches that hold the later ones as their `alternative`.
    chained: str = ""
    never: str = ""
    # These are blocks even when they take a single line. With none, those are that the query names.
    one_liners: str = ""
    # Patterns for the start of a row that goes on with a block at the block's own indentation, or closes it.
    continuers: str = "else|catch|finally|case|default"
    closers: str = ""
    # Where the grammar leaves a block's parts side by side: the function from a node to the first, main and last part.
    parts: str = ""
    # The type of a node that starts at the end of a row, and holds the text that `<<NAME` on that row stands for.
    heredoc: str = ""
    # `#if`, `#else` and `#endif` may stand anywhere, even between the parts of a block.
    has_directives: bool = False


class Scopes(NamedTuple):
    """Where a name that a file uses may be defined. Lists are written between spaces."""

    # Grammars whose files use one another's names share one. Without, it is the grammar's own name.
    family: str = ""
    # A file sees only what it defines and imports,
    is_closed: bool = False
    # or that and what the other files in its folder define. An import then names a folder.
    shares_folder: bool = False
    # Between the parts of a module's name. Without one, imports are not followed.
    separator: str = ""
    # The names, without their suffix, of the files that stand for their folder.
    folder_files: str = ""
    # A folder with such a file is a package, and so no place where a module's name can start.
    has_packages: bool = False
    # Words that start a module's name within the project.
    own_roots: str = ""
    # The file that names a package, and a regex whose group is that name.
    manifest: tuple[str, str] | None = None
    # A regex whose group is what a module gives when it is imported whole and then used as a name.
    default_export: str = ""
    # Names that hold what a module exports.
    export_holders: str = ""
    # The words for the object of a method, and for that object as one of its base.
    selves: str = "self this"
    supers: str = "super"
    # A regex for what gives those words another meaning within a method.
    rebinds_self: str = ""
    # Statements bind names as they run. A class's body sees its earlier members, and `self` is only a parameter.
    binds_in_order: bool = False
    # A member is used without the words for the object.
    has_implicit_self: bool = False
    # Functions may share a name, and a call chooses among them by its arguments.
    has_overloads: bool = False
    # A regex for what stands before the name of a method that is read, not called.
    property_sign: str = ""
    # A type implements an interface by having its methods.
    is_structural: bool = False
    # The method that a call of its class runs.
    constructor: str = ""

    @property
    def sees_other_files(self) -> bool:
        return self.shares_folder or not self.is_closed


class SyntaxJudge(NamedTuple):
    """A parser whose word on syntax counts for more than the grammar's."""

    # From UTF-8 to the lines and messages of its errors, or to None if it cannot tell.
    function: str
    # It goes on after an error, so the grammar is not asked even about a file that was broken already.
    finds_all: bool = False
    # It is asked only once the grammar has found something.
    only_confirms: bool = False
    # It is slow, and can judge some of the scanner's sections without the others.
    by_section: bool = False


class Grammar(NamedTuple):
    """How one language's files are known, parsed and checked. Lists are written between spaces."""

    name: str
    title: str
    suffixes: str
    # Whole names. One that ends in `*` stands for all that start so and have no known suffix.
    file_names: str = ""
    # Programs that a `#!` line may name, without their version.
    interpreters: str = ""
    # A suffix whose files may be in either this grammar or its twin. A regex over the path or the text tells.
    shares: str = ""
    twin: str = ""
    path_sign: str = ""
    text_sign: str = ""
    # Not data, markup or prose.
    is_code: bool = True

    # "module:function" of the wheel that holds it.
    loader: str = ""
    # The files of `tables/` that make up its query, if not the one of its name; or the query that settings gave.
    query: str = ""
    query_text: str | None = None
    # Instead of a loader and a query: the function from lines to their sections.
    scanner: str = ""
    # Its files hold scripts and styles, in the grammars that their tags name.
    has_parts: bool = False
    # Only those parts of a file are read that are in this grammar.
    is_part: bool = False

    # So that a search parses the likeliest files first: the words that a defined name follows, and a regex for any
    # other line that defines NAME.
    definers: str = ""
    defining_line: str = ""
    # Between the parts of a qualified name.
    separator: str = "."
    # `operator+` and `Box<T>::get` are names.
    has_operators: bool = False
    # `A.prototype.f` is the method `A.f`.
    has_prototypes: bool = False
    # A definition may be written under a qualified name, such as `M.f`.
    qualifies_names: bool = False
    # A regex for what a name is shown without, such as the tags within a heading.
    not_in_names: str = ""
    # Signs that may start a name, which also answers without them.
    private_mark: str = ""
    # A type of node whose data are members even within a function.
    local_type: str = ""
    # A type of node that defines names beside those of the node around it, and not within them.
    chained_type: str = ""
    # Of the nodes that may define a symbol. 0 is any depth.
    max_definition_depth: int = 0

    blocks: Blocks = Blocks()
    scopes: Scopes = Scopes()
    has_macros: bool = False
    # One unknown macro can lead the grammar astray for many lines, so only an error in plain code is believed.
    strays: bool = False
    # Indentation is syntax, by Python's rules.
    has_layout: bool = False
    # The tokens that come in pairs, and whether an odd one is the likeliest cause of an error.
    brackets: str = "(){}[]"
    counts_brackets: bool = True
    masks: tuple[Mask, ...] = ()
    # Masks that are tried only on a text that does not parse without them.
    gaps: tuple[Mask, ...] = ()
    judge: SyntaxJudge | None = None
    # A regex for the tags of a template, which need not parse until it is filled in.
    template_tag: str = ""
    # The function that says whether an old text already takes its twin's liberties.
    is_lenient: str = ""


@cache
def function_called(name: str) -> Callable[..., Any]:
    return pkgutil.resolve_name(f"{__package__}.{name}")


@cache
def node_types(names: str) -> frozenset[str]:
    return frozenset(names.split())
