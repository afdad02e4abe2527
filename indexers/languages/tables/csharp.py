"""C#."""

from ..grammars import Blocks, Grammar, Mask, Scopes
from ..patterns import DOUBLE_QUOTED, SINGLE_QUOTED
from ..servers import Language, ServerKind

_COMMENT = r"//.*+|/\*(?s:.*?)\*/"
_TEXT = rf"""@\$?"(?:[^"]|""|(?!))*+"|{DOUBLE_QUOTED}|{SINGLE_QUOTED}"""


def _braces(depth: int) -> str:
    """A body, in which the braces of comments and strings do not count."""
    inner = f"|{_braces(depth - 1)}" if depth else ""
    return rf"\{{(?:{_COMMENT}|{_TEXT}|[^{{}}]{inner}|(?!))*+\}}"


# The grammar skips every branch of an `#if` but the first. Without its `#else`, a branch that holds whole
# declarations goes on from the one above.
_LATER_BRANCH = Mask(
    rf"(?:[;}}]|#if.*+)(?:\s|{_COMMENT}|#(?:pragma|endif|endregion).*+|(?!))*+(#el(?:se|if)\b.*+)"
    rf"(?=(?:\s|{_COMMENT}|#(?:pragma|region).*+|(?!))*+"
    r"(?:\[|(?!(?:new|await|throw|else|case|catch|from|where|select)\b)\w[\w<>\[\]?.,]*+ \w)"
    rf"(?:(?:{_COMMENT}|{_TEXT}|#(?!e[ln]).*+|[^;{{}}#]|(?!))*+(?:;|{_braces(10)})|(?!))++"
    rf"(?:\s|{_COMMENT}|#(?:pragma|endregion).*+|(?!))*+#e[ln])"
)

GRAMMARS = (
    Grammar(
        "csharp",
        "C#",
        ".cs .csx",
        loader="tree_sitter_c_sharp:language",
        scopes=Scopes(selves="this", supers="base", has_implicit_self=True, has_overloads=True),
        definers="class interface record namespace",
        defining_line=r"^[ \t]*(?:public|internal|protected|private) [^=(\n]* NAME\b",
        qualifies_names=True,
        has_operators=True,
        masks=(_LATER_BRANCH,),
        blocks=Blocks(
            lists="switch_section file_scoped_namespace_declaration",
            bodies="block declaration_list",
            clauses="catch_clause finally_clause",
            decorators="attribute_list",
            wrappers="global_statement",
            one_liners="class_declaration struct_declaration interface_declaration enum_declaration "
            "record_declaration delegate_declaration method_declaration constructor_declaration "
            "destructor_declaration operator_declaration conversion_operator_declaration property_declaration "
            "indexer_declaration event_declaration local_function_statement if_statement for_statement "
            "foreach_statement while_statement try_statement",
            has_directives=True,
        ),
    ),
)

LANGUAGE = Language(
    "C#",
    {".cs": "csharp"},
    markers=("global.json", "Directory.Build.props"),
    configuration=(".csproj", ".sln", ".slnx", ".props", ".targets"),
    embedded_in=(".cshtml", ".razor", ".xaml"),
    identifier=r"@?[^\W\d]\w*",
    keywords="abstract as base bool break byte case catch char checked class const continue decimal default delegate "
    "do double else enum event explicit extern false finally fixed float for foreach goto if implicit in int "
    "interface internal is lock long namespace new null object operator out override params private protected public "
    "readonly ref return sbyte sealed short sizeof stackalloc static string struct switch this throw true try typeof "
    "uint ulong unchecked unsafe ushort using virtual void volatile while",
)
_BUILD = "this repository's MSBuild files and analysers"
SERVERS = (
    ServerKind(
        "csharp-ls", LANGUAGE, ("csharp-ls",), "dotnet tool install --global csharp-ls", is_tested=False, runs=_BUILD
    ),
    ServerKind("omnisharp", LANGUAGE, ("OmniSharp", "--languageserver"), is_tested=False, runs=_BUILD),
)
