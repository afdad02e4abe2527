"""JSON. It may have comments anywhere, and trailing commas where the programs that read it allow them."""

from ..grammars import TEMPLATE_TAG, Blocks, Grammar, Mask, SyntaxJudge
from ..servers import Downloads, Language, ServerKind

_STRING_OR_COMMENT = r'"(?:[^"\\\n]|\\.|(?!))*+"?|//.*|/\*(?s:.*?)(?:\*/|\Z)'

JSON = Grammar(
    "json",
    "JSON",
    ".json .webmanifest",
    shares=".json",
    twin="jsonc",
    is_code=False,
    loader="tree_sitter_json:language",
    query="json",
    # Three levels of keys.
    max_definition_depth=6,
    blocks=Blocks(never="string_content", one_liners="object pair"),
    # The plus sign of an exponent.
    masks=(Mask(r"\+(?<=\d[eE]\+)", template="0"),),
    judge=SyntaxJudge("formats.data:json_faults"),
    template_tag=TEMPLATE_TAG,
    is_lenient="formats.data:is_lenient_json",
)
JSONC = JSON._replace(
    name="jsonc",
    suffixes=".jsonc .code-workspace .code-snippets .eslintrc .babelrc",
    twin="",
    path_sign=r"(?:^|/)(?:(?:[tj]sconfig|\.?devcontainer|\.eslintrc)[^/]*|\.(?:vscode|zed)/[^/]*)$",
    # A trailing comma.
    masks=(*JSON.masks, Mask(rf"{_STRING_OR_COMMENT}|(,)(?=(?:\s|//.*|/\*(?s:.*?)\*/|(?!))*+[\]}}])")),
)
GRAMMARS = JSON, JSONC

# Told that a `.json` file is plain JSON, the server would call each comment in a `tsconfig.json` an error.
LANGUAGE = Language("JSON", dict.fromkeys((".json", ".jsonc"), "jsonc"), is_optional=True, shared=None)
SERVERS = (
    ServerKind(
        "vscode-json-language-server",
        LANGUAGE,
        ("vscode-json-language-server", "--stdio"),
        "npm install --global vscode-langservers-extracted",
        options={"provideFormatter": True},
        settings={"json": {"validate": {"enable": True}, "format": {"enable": True}}},
        downloads=Downloads(
            "the schemas that this repository's files name", options={"handledSchemaProtocols": ["file"]}
        ),
        checks_files_alone=True,
        syntax_codes=None,
    ),
)
