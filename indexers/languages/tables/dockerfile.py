"""Dockerfiles."""

from ..grammars import Blocks, Grammar

GRAMMARS = (
    Grammar(
        "dockerfile",
        "Dockerfile",
        ".dockerfile .containerfile",
        file_names="Dockerfile Containerfile Dockerfile.* Containerfile.*",
        is_code=False,
        loader="tree_sitter_containerfile:language",
        definers="AS ARG ENV",
        blocks=Blocks(one_liners="from_instruction", parts="formats.siblings:docker_stage"),
        counts_brackets=False,
        template_tag=r"\{%.*|<%.*|\{\{-? ?[\w.$].*",
    ),
)
