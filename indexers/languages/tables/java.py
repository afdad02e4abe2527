"""Java."""

from ..grammars import Blocks, Grammar, Mask, Scopes
from ..patterns import NAME_WITH_DOLLARS
from ..servers import ImportOrder, Language, Namespaces, ServerKind

GRAMMARS = (
    Grammar(
        "java",
        "Java",
        ".java",
        loader="tree_sitter_java:language",
        scopes=Scopes(
            family="java", shares_folder=True, separator=".", selves="this", has_implicit_self=True, has_overloads=True
        ),
        definers="class interface record",
        blocks=Blocks(
            lists="block switch_block_statement_group enum_body_declarations labeled_statement",
            bodies="block enum_body_declarations",
            clauses="finally_clause catch_clause",
            decorators="annotation marker_annotation",
            never="enum_body_declarations",
            one_liners="annotation_type_declaration catch_clause class_declaration compact_constructor_declaration "
            "constructor_declaration do_statement enhanced_for_statement enum_declaration finally_clause "
            "for_statement if_statement interface_declaration method_declaration record_declaration "
            "switch_expression try_statement while_statement",
        ),
        # A record pattern with a qualified name, and `import module`.
        masks=(
            Mask(r"(?:case|instanceof) (\w+\.[\w.]+)\(", fill="_"),
            Mask("import module ", template="import        "),
        ),
        gaps=(
            # A pattern that is `final`, and an annotation on `...`.
            Mask(r"\bcase (final) |(@[\w.]++) ?\.\.\."),
            # The call of another constructor, after other statements.
            Mask(r"[;}]\s*+(super|this)\(", fill="_"),
        ),
    ),
)

_SETTINGS = {"java": {"configuration": {"updateBuildConfiguration": "automatic"}}}
# Keeps `.project` and `.settings` out of the workspace. It is read before any settings arrive.
_NO_METADATA = "--jvm-arg=-Djava.import.generatesMetadataFilesAtProjectRoot=false"

LANGUAGE = Language(
    "Java",
    {".java": "java"},
    markers=("pom.xml", "settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts", ".project"),
    groups=(("pom.xml", "<modules>"), ("settings.gradle", ""), ("settings.gradle.kts", "")),
    configuration=(".classpath", "gradle.properties"),
    embedded_in=(".kt", ".scala", ".groovy", ".jsp"),
    identifier=NAME_WITH_DOLLARS,
    keywords="abstract assert boolean break byte case catch char class const continue default do double else enum "
    "extends false final finally float for goto if implements import instanceof int interface long native new null "
    "package private protected public return short static strictfp super switch synchronized this throw throws "
    "transient true try void volatile while",
    opaque=r"^package ",
    namespaces=Namespaces(
        ".java",
        ".",
        "package",
        "import",
        definitions={"import": r"class|interface|enum|record(?=\s+\w+\s*[(<])"},
        not_code=r"""//[^\n]*|/\*.*?\*/|"{3}(?:\\.|[^\\])*?"{3}|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'""",
        types_in_docs=r"@(?:link|linkplain|see|throws|value) +([\w.]*(?:#\w+\([^)\n]*\))?)",
        before_member=r"(?:\.|::|#)\s*",
        other_imports=("import static",),
        source_folder=r"(?:.*/)?src/\w+/java/",
        reach=r"\b(?:public|private)\b",
        family="java",
    ),
    import_order=ImportOrder(r"^(?P<kind>import (?:static )?)(?P<name>[\w$.*]+);$"),
)
SERVERS = (
    ServerKind(
        "jdtls",
        LANGUAGE,
        ("jdtls", _NO_METADATA, "-configuration", "{cache}/configuration", "-data", "{cache}/data"),
        "brew install jdtls",
        runs="this repository's Maven or Gradle build",
        options={"settings": _SETTINGS},
        settings=_SETTINGS,
        diagnostics="push",
        skipped_code="16",
        ready_on="log",
        ready_log="^ServiceReady$",
        knows_project=True,
    ),
)
