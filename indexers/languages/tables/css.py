"""CSS and SCSS."""

from ..grammars import TEMPLATE_TAG, Blocks, Grammar, Mask, SyntaxJudge
from ..patterns import DOUBLE_QUOTED, SINGLE_QUOTED
from ..servers import Language, ServerKind

# Comments. A mask that starts with this passes over them.
_SKIPPED = r"""/\*(?s:.*?)\*/|(?<![:(])//.*+"""
# All up to the next semicolon or brace that is not in a string, an address or a comment.
_TEXT = rf"""(?:{DOUBLE_QUOTED}|{SINGLE_QUOTED}|url\([^()"']*+\)|{_SKIPPED}|[^;{{}}"']|(?!))++"""
# An outline needs neither values nor conditions, which is where the grammars fall short.
_VALUE = Mask(rf"{_SKIPPED}|(?<![^;{{}}\s])[$\w-]++[ \t]*+:[ \t]*+({_TEXT})(?=[;}}])", put="0")
_CONDITION = Mask(r"@(?:media|supports|container|layer|scope|property|page) ([^;{}\n]*[^;{}\s])(?=\s*+[{;])", fill="_")
_SASS_GAPS = (
    # A selector that starts with a combinator, and interpolation.
    Mask(r"(?m)^[ \t]*+([>+~]) ", put="&"),
    Mask(r"#\{[^{}]*+\}", fill="_"),
    # Statements that define nothing, the arguments of those that do, and conditions.
    Mask(
        rf"{_SKIPPED}|(@(?:extend|return|warn|error|debug|content)\b(?:{_TEXT})?;)"
        rf"|@(?:use|forward) \S*?[\"'](\s{_TEXT});"
    ),
    Mask(rf"{_SKIPPED}|@include ([\w-]++\.)?[\w-]++((?:{_TEXT})?)[;{{}}]|@(?:mixin|function) [\w-]++({_TEXT})\{{"),
    Mask(rf"{_SKIPPED}|(@(?:if|each|for|while)\b{_TEXT})\{{", put="@if 0"),
    Mask(rf"@else if ({_TEXT})\{{", put="0"),
)

CSS = Grammar(
    "css",
    "CSS",
    ".css",
    is_code=False,
    loader="tree_sitter_css:language",
    defining_line=r"^[ \t]*[.#%$]NAME\b[^;\n]*[{,:]",
    separator=" ",
    private_mark=".#%$",
    blocks=Blocks(bodies="block", one_liners="rule_set media_statement keyframes_statement keyframe_block at_rule"),
    gaps=(_VALUE, _CONDITION),
    judge=SyntaxJudge("formats.css:css_faults", finds_all=True),
    template_tag=TEMPLATE_TAG,
)
SCSS = CSS._replace(
    name="scss",
    title="SCSS",
    suffixes=".scss",
    loader="tree_sitter_scss:language",
    query="css scss",
    definers="mixin function",
    blocks=CSS.blocks._replace(
        clauses="else_if_clause else_clause", one_liners=f"{CSS.blocks.one_liners} mixin_statement function_statement"
    ),
    gaps=(*_SASS_GAPS, *CSS.gaps),
    judge=SyntaxJudge("formats.css:scss_faults", finds_all=True),
)
GRAMMARS = CSS, SCSS

LANGUAGE = Language(
    "CSS", {".css": "css", ".scss": "scss", ".less": "less"}, identifier=r"[\w$-]+", is_optional=True, shared=None
)
SERVERS = (
    ServerKind(
        "vscode-css-language-server",
        LANGUAGE,
        ("vscode-css-language-server", "--stdio"),
        "npm install --global vscode-langservers-extracted",
        options={"provideFormatter": True},
        settings={"css": {}, "scss": {}, "less": {}},
        checks_files_alone=True,
    ),
)
