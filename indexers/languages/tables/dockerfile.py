"""Dockerfiles."""

from ..grammars import TEMPLATE_TAG, Blocks, Grammar, Mask, SyntaxJudge

# A whole instruction with one of the keywords in place of `%s`, with the lines that continue it.
_INSTRUCTION = r"(?im)^[ \t]*+(?:%s) (?:.*\\[ \t]*+\n(?:[ \t]*+(?:#.*)?\n|(?!))*+|(?!))*+.*"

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
        gaps=(
            # The shell's tests and shifts would pass for a list or a heredoc.
            Mask(r"[\[\]]|<<(?=[\s\d$])", fill="_", within=_INSTRUCTION % "run|cmd|entrypoint|healthcheck"),
            # An outline does not need these values.
            Mask(r"(?im)^(?:workdir|user|expose) (.*[^\\\n])$", put="0"),
        ),
        judge=SyntaxJudge("formats.dockerfile:faults", finds_all=True),
        template_tag=TEMPLATE_TAG,
    ),
)
