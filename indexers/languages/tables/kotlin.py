"""Kotlin."""

from ..grammars import Blocks, Grammar, Mask, Scopes
from ..patterns import DOUBLE_QUOTED
from ..servers import ImportOrder, Language, LooseMembers, Namespaces, ServerKind

_SOFT_KEYWORDS = (
    "abstract|actual|annotation|by|const|data|dynamic|enum|expect|external|final|infix|init|inline|inner|internal|open"
    "|operator|out|override|private|protected|public|sealed|suspend|value|where"
)
_ANNOTATION = (
    rf"@(?!file:)[\w.:]++(?:\((?:{DOUBLE_QUOTED}|[^()]|\((?:{DOUBLE_QUOTED}|[^()]|\([^()]*+\)|(?!))*+\)|(?!))*+\))?"
)
# At the top level, `@A enum class B {}` would pass for a call of the infix function `class`, and raise no error.
# With a modifier in the annotation's place it does not.
_ANNOTATIONS = Mask(
    _ANNOTATION,
    put="open",
    within=rf"(?m)^(?=[a-z ]*+@)(?:(?:{_ANNOTATION}|//.*+|/\*.*\*/|[a-z]++)\s++){{1,30}}?"
    r"(?=(?:class|object|interface|fun|val|var|typealias)\b)",
)
# An extension function, or a block within a function: any lambda may have a receiver.
_OTHER_RECEIVER = r"\bfun [^(\n]*\.\w+\(|[=\n].*\{"
_GAPS = (
    # The last member of a class needs an end before a brace on its own line.
    Mask(r"[^\s{;>]( )\}", put=";", within=r"(?<!::)\b(?:class|object|interface)\b[^{\n]*+\{.*\}"),
    # A primary constructor on the line below the name of its class. A comment keeps the class from ending there.
    Mask(
        r"\b(?:class \w++(?:<.*>)?)(?:\s++//.*+|\s++/\*(?s:.*?)\*/|(?!))*+\s++((?:(?:@?[\w.]++"
        r"(?:\(.*\))?)\s++)*?)(constructor)\(",
        put="/**/",
    ),
    # A soft keyword that is used as a name.
    Mask(
        rf"(?<![\w@])(?=(?:{_SOFT_KEYWORDS})(?:[.,)\]\[]|\?\.| [-+=!<>&|]| ?\}}|(?<!suspend)\(|(?<=suspend) \{{))(\w)",
        put="_",
    ),
    # A call that starts a line, and would pass for the accessor of the variable above it or for an operator.
    Mask(r"(?m)^[ \t]*+(?=get(?:\((?!\))| \{|<)|set\((?![\w :?<>]*+\)\s*+[{=])|(?:in|is|as|else)[\d_])(\w)", put="_"),
    # A comma after what is caught, and a semicolon before `else`.
    Mask(r"\bcatch ?\([^()]*?(,)\s*+\)|(;)\s*+else\b(?! ->)"),
    # Guards in `when`, context parameters, backing fields, and strings with several dollars.
    Mask(r"(?m)^[ \t]*+(?:!?is|!?in|else|[A-Z])[^\n]*?(?<!->)( if [^\n]*?) ->"),
    Mask(r"""(?m)^[ \t]*+(context\(.*?\))(?=\s++[@a-z])|\b(?:val|var) .*\n[ \t]*+(field\b.*)|(\$\$++)\""""),
)

GRAMMARS = (
    Grammar(
        "kotlin",
        "Kotlin",
        ".kt .kts",
        loader="tree_sitter_kotlin:language",
        scopes=Scopes(
            family="java", selves="this", has_implicit_self=True, has_overloads=True, rebinds_self=_OTHER_RECEIVER
        ),
        definers="class interface object fun val var typealias",
        defining_line=r"\bfun [^(\n]*[. ]NAME\(",
        masks=(_ANNOTATIONS,),
        gaps=_GAPS,
        blocks=Blocks(
            bodies="block function_body",
            clauses="catch_block finally_block",
            decorators="modifiers",
            never="string_content",
            one_liners="function_declaration class_declaration object_declaration companion_object "
            "secondary_constructor type_alias if_expression for_statement while_statement try_expression when_entry",
        ),
    ),
)

# `${...}` within a string.
_TEMPLATE = rf"\$\{{(?:{DOUBLE_QUOTED}|\{{[^{{}}]*\}}|[^{{}}\"]|(?!))*+\}}"
_TYPE_ARGUMENTS = r"<(?:->|[^<>]|<(?:->|[^<>]|<[^<>]*>|(?!))*+>|(?!))*+>"
# Such as `List<T>?.` or `(() -> Unit).`, before the name of an extension.
_RECEIVER = rf"(?:(?:\w+(?:{_TYPE_ARGUMENTS})?|\([^\n=]*?\))\??\.)*"
_NAMESPACES = Namespaces(
    ".kt",
    ".",
    "package",
    "import",
    definitions={"import": "class|interface|object|typealias"},
    # Comments may nest.
    not_code=r"//[^\n]*|/\*(?:/\*.*?\*/|.)*?\*/|"
    rf'"{{3}}.*?"{{3,}}|"(?:\\.|{_TEMPLATE}|[^"\\\n]|(?!))*+"|'
    r"'(?:\\.\w*|[^'\\\n])'",
    types_in_docs=r"(?:\[(?=[\w.]+\](?![(\[]))|@(?:see|throws|sample) +)([\w.]+)",
    before_member=r"(?:(?<!\.)\.(?!\.)\s*|(?<=[\w>?])::)",
    has_aliases=True,
    source_folder=r"(?:.*/)?src/\w+/(?:kotlin|java)/",
    family="java",
    word=r"(?:\w+|`[^`\n]+`)",
    terminator="",
    interpolation=rf"\\.|({_TEMPLATE})|\$(\w+)",
    is_named_after_type=False,
    omits_root=True,
    members=LooseMembers(
        definer=rf"(?:fun(?!\s+interface\b)|val|var)\b\s*(?:{_TYPE_ARGUMENTS}\s*)?{_RECEIVER}",
        private=r"\bprivate\b",
        parameter=r"\b\w+:(?!:)",
        uncalled=r"\b(?:val|var|infix)\b",
        tying=r"\b(?:operator|sealed|expect|actual)\b",
        named_holder=r'@file:\s*JvmName\("(\w+)"\)',
        holder_ending="Kt",
    ),
)

LANGUAGE = Language(
    "Kotlin",
    {".kt": "kotlin", ".kts": "kotlin"},
    markers=("settings.gradle.kts", "settings.gradle", "build.gradle.kts", "build.gradle", "pom.xml"),
    groups=(("settings.gradle.kts", ""), ("settings.gradle", ""), ("pom.xml", "<modules>")),
    embedded_in=(".java",),
    keywords="as break class continue do else false for fun if in interface is null object package return super this "
    "throw true try typealias typeof val var when while",
    opaque=r"^package ",
    namespaces=_NAMESPACES,
    import_order=ImportOrder(r"^(?P<kind>import )(?P<name>[\w.*]+);?$"),
)
_BUILD = "this repository's Gradle or Maven build"
SERVERS = (
    ServerKind(
        "kotlin-lsp",
        LANGUAGE,
        ("kotlin-lsp", "--stdio"),
        "brew install JetBrains/utils/kotlin-lsp",
        is_tested=False,
        runs=_BUILD,
    ),
    ServerKind(
        "kotlin-language-server",
        LANGUAGE,
        ("kotlin-language-server",),
        "brew install kotlin-language-server",
        runs=_BUILD,
        options={"storagePath": "{cache}"},
    ),
)
