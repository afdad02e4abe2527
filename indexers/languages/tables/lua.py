"""Lua."""

from ..grammars import Blocks, Grammar
from ..servers import Language, ServerKind

GRAMMARS = (
    Grammar(
        "lua",
        "Lua",
        ".lua",
        interpreters="lua luajit",
        loader="tree_sitter_lua:language",
        definers="function local",
        qualifies_names=True,
        blocks=Blocks(
            lists="block",
            bodies="block",
            never="string_content",
            one_liners="do_statement else_statement for_statement function_declaration function_definition "
            "if_statement repeat_statement while_statement",
            continuers="else|elseif|then|do|end|until",
            closers="end",
        ),
    ),
)

LANGUAGE = Language(
    "Lua",
    {".lua": "lua"},
    markers=(".luarc.json", ".luarc.jsonc"),
    keywords="and break do else elseif end false for function goto if in local nil not or repeat return then true "
    "until while",
)

SERVERS = (
    ServerKind(
        "lua-language-server",
        LANGUAGE,
        ("lua-language-server", "--logpath={cache}/log", "--metapath={cache}/meta"),
        "brew install lua-language-server",
        diagnostics="push",
        knows_project=True,
    ),
)
