"""Dart."""

from ..grammars import Blocks, Grammar, Scopes
from ..patterns import NAME_WITH_DOLLARS
from ..servers import Language, ServerKind

GRAMMARS = (
    Grammar(
        "dart",
        "Dart",
        ".dart",
        loader="tree_sitter_dart:language",
        scopes=Scopes(selves="this", has_implicit_self=True),
        definers="class mixin extension typedef get set",
        blocks=Blocks(
            lists="switch_statement_case switch_statement_default",
            bodies="block function_body",
            decorators="annotation",
            one_liners="class_definition mixin_declaration extension_declaration extension_type_declaration "
            "enum_declaration type_alias method_signature function_signature getter_signature setter_signature "
            "declaration local_function_declaration if_statement for_statement while_statement try_statement",
            continuers="else|catch|on|finally|case|default",
            parts="formats.siblings:dart_member",
        ),
    ),
)

LANGUAGE = Language(
    "Dart",
    {".dart": "dart"},
    markers=("pubspec.yaml",),
    groups=(("pubspec.yaml", r"(?m)^workspace:"),),
    configuration=("analysis_options.yaml", "package_config.json"),
    identifier=NAME_WITH_DOLLARS,
    keywords="assert break case catch class const continue default do else enum extends false final finally for if in "
    "is new null rethrow return super switch this throw true try var void while with",
    opaque=r"^(?:export|part) ",
    imports_file_names=True,
)
SERVERS = (
    ServerKind(
        "dart",
        LANGUAGE,
        ("dart", "language-server"),
        "brew install dart-sdk",
        runs="the analyser plugins that this repository names",
        environment={"DASH__SUPPRESS_ANALYTICS": "true"},
        diagnostics="push",
        knows_project=True,
    ),
)
