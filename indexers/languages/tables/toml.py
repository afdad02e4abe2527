"""TOML."""

from ..grammars import TEMPLATE_TAG, Blocks, Grammar, SyntaxJudge

GRAMMARS = (
    Grammar(
        "toml",
        "TOML",
        ".toml",
        file_names="Pipfile Cargo.lock poetry.lock uv.lock",
        is_code=False,
        loader="tree_sitter_toml:language",
        defining_line=r"^\[\[?(?:[\w.-]+\.)?NAME\]",
        blocks=Blocks(lists="table table_array_element", one_liners="table table_array_element pair"),
        judge=SyntaxJudge("formats.data:toml_faults"),
        template_tag=TEMPLATE_TAG,
    ),
)
