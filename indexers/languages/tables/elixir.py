"""Elixir."""

from ..grammars import Blocks, Grammar, Scopes
from ..servers import Language, ServerKind

GRAMMARS = (
    Grammar(
        "elixir",
        "Elixir",
        ".ex .exs",
        interpreters="elixir",
        loader="tree_sitter_elixir:language",
        scopes=Scopes(selves="__MODULE__", has_implicit_self=True, has_overloads=True),
        definers="def defp defmacro defmacrop defguard defguardp defdelegate defmodule defprotocol type callback",
        qualifies_names=True,
        blocks=Blocks(
            lists="do_block else_block rescue_block catch_block after_block body anonymous_function keywords",
            bodies="body keywords",
            clauses="else_block rescue_block catch_block after_block",
            never="quoted_content keywords",
            continuers="else|rescue|catch|after|end",
            closers="end",
            parts="formats.siblings:elixir_definition",
        ),
        template_tag="<%.*",
    ),
)

LANGUAGE = Language(
    "Elixir",
    {".ex": "elixir", ".exs": "elixir"},
    markers=("mix.exs",),
    groups=(("mix.exs", "apps_path:"),),
    configuration=("mix.lock",),
    embedded_in=(".eex", ".heex"),
    identifier=r"[^\W\d]\w*[?!]?",
    keywords="after and catch do else end false fn in nil not or rescue true when",
)
_BUILD = "this repository's mix.exs and macros"
SERVERS = (
    ServerKind("elixir-ls", LANGUAGE, ("elixir-ls",), "brew install elixir-ls", is_tested=False, runs=_BUILD),
    ServerKind("expert", LANGUAGE, ("expert", "--stdio"), is_tested=False, runs=_BUILD),
)
