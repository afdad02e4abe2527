"""HTML, and the components of Vue and Svelte. Their scripts and styles are read by the grammars for those."""

from ..grammars import Blocks, Grammar, Mask, SyntaxJudge
from ..patterns import NAME_WITH_DOLLARS
from ..servers import Interpreter, Language, ServerKind

HTML = Grammar(
    "html",
    "HTML",
    ".html .htm .xhtml",
    is_code=False,
    loader="tree_sitter_html:language",
    query="html",
    has_parts=True,
    not_in_names="<[^<>]*>",
    defining_line=r"""\bid=["']NAME["']""",
    blocks=Blocks(
        lists="element",
        never="text entity start_tag end_tag self_closing_tag raw_text erroneous_end_tag",
        one_liners="element script_element style_element",
        parts="formats.siblings:html_element",
    ),
    # These hold text, and no tags.
    masks=(Mask(r"(?i)<(?:textarea|title)\b[^<>]*+(?<!/)>((?s:.{0,9999}?))</(?:textarea|title)>"),),
    # Text may hold these signs bare, and a template's tags may stand anywhere.
    gaps=(
        Mask(
            r"\{%(?s:.{0,999}?)%\}|\{\{(?s:.{0,999}?)\}\}|<%(?s:.{0,999}?)%>|&|<(?![\w/!])|[-=]>(?<!-->)|(?<= )>(?= )"
        ),
    ),
    judge=SyntaxJudge("formats.markup:html_faults", finds_all=True),
    template_tag=r"\{%.*|<%.*|<\?.*|\{\{.*",
)
VUE = HTML._replace(
    name="vue",
    title="Vue",
    suffixes=".vue",
    is_code=True,
    masks=(
        Mask(r"\{\{(?s:.{0,999}?)\}\}", fill="_"),
        # A template in another language, such as Pug, and the blocks that plugins read.
        Mask(r"""(?ms)^<template lang=["'](?!html)[^<>]*+>(.*?)^</template>"""),
        Mask(r"(?ms)^<(?:docs|i18n|route|graphql)\b[^<>]*+(?<!/)>(.*?)</(?:docs|i18n|route|graphql)>"),
    ),
    template_tag="<%.*",
)
SVELTE = HTML._replace(
    name="svelte",
    title="Svelte",
    suffixes=".svelte",
    is_code=True,
    loader="tree_sitter_svelte:language",
    query="html svelte",
    definers="snippet",
    blocks=HTML.blocks._replace(
        lists="element if_statement else_if_block else_block each_statement await_statement then_block catch_block "
        "key_statement snippet_statement",
        one_liners=f"{HTML.blocks.one_liners} if_statement each_statement await_statement snippet_statement",
    ),
    masks=(),
    # `{@attach}`, and a bare `&`.
    gaps=(Mask(r"\{(@)attach |(&)"),),
    judge=SyntaxJudge("formats.markup:svelte_faults", finds_all=True),
    template_tag="",
)
GRAMMARS = HTML, VUE, SVELTE

_TYPESCRIPT = "node_modules/typescript/lib/typescript.js"


def _components(name: str) -> Language:
    """Vue or Svelte, whose projects are those of JavaScript."""
    return Language(
        name,
        {f".{name.lower()}": name.lower()},
        markers=("package.json",),
        configuration=("tsconfig.json",),
        embedded_in=(".ts", ".js"),
        program_folders=("node_modules/.bin",),
        package_folders=("node_modules",),
        identifier=NAME_WITH_DOLLARS,
        shared=None,
        imports_whole=True,
    )


SERVERS = (
    ServerKind(
        "vscode-html-language-server",
        Language("HTML", dict.fromkeys((".html", ".htm"), "html"), identifier=r"[\w-]+", is_optional=True, shared=None),
        ("vscode-html-language-server", "--stdio"),
        "npm install --global vscode-langservers-extracted",
        options={"provideFormatter": True},
        settings={"html": {}, "css": {}, "javascript": {}, "js/ts": {}},
        checks_files_alone=True,
    ),
    ServerKind(
        "svelteserver",
        _components("Svelte"),
        ("svelteserver", "--stdio"),
        "npm install --global svelte-language-server",
        runs="this repository's svelte.config.js and compiler",
    ),
    ServerKind(
        "vue-language-server",
        _components("Vue"),
        ("vue-language-server", "--stdio"),
        "npm install --global @vue/language-server@2",
        # From version 3 on, it answers only through an editor's own TypeScript server.
        only_if=("../package.json", r'"version"\s*:\s*"2\.'),
        is_tested=False,
        runs="the Vue plugins that this repository names",
        interpreter=Interpreter((_TYPESCRIPT,), above_server=_TYPESCRIPT),
        options={"typescript": {"tsdk": "{interpreter}/.."}, "vue": {"hybridMode": False}},
    ),
)
