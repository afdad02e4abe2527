"""Make."""

from ..grammars import Blocks, Grammar, SyntaxJudge

GRAMMARS = (
    Grammar(
        "make",
        "Make",
        ".mk .mak .make",
        file_names="Makefile makefile GNUmakefile Kbuild Makefile.*",
        interpreters="make",
        is_code=False,
        loader="tree_sitter_make:language",
        definers="define",
        blocks=Blocks(
            lists="conditional else_directive elsif_directive recipe",
            bodies="recipe",
            never="recipe",
            one_liners="rule define_directive",
            continuers="else|endif|endef",
        ),
        judge=SyntaxJudge("formats.make:faults", finds_all=True),
        template_tag=r"\{%.*|<%.*",
    ),
)
