"""YAML."""

from ..grammars import Blocks, Grammar, SyntaxJudge
from ..servers import Language, ServerKind

GRAMMARS = (
    Grammar(
        "yaml",
        "YAML",
        ".yaml .yml .cff .clang-format .clang-tidy",
        is_code=False,
        loader="tree_sitter_yaml:language",
        # Four levels of keys.
        max_definition_depth=13,
        blocks=Blocks(
            lists="block_mapping block_sequence",
            bodies="block_mapping block_sequence block_node document",
            never="document",
            one_liners="block_mapping_pair block_sequence_item flow_pair",
        ),
        judge=SyntaxJudge("formats.data:yaml_faults"),
        # Those of Go, Jinja and ERB. A bare `{{ name }}` is more often Ansible's, where it must be quoted.
        template_tag=r"\{%.*|<%.*"
        r"|\{\{-? *(?:[.$/]|(?:if|else|end|range|with|include|template|define|to[A-Z]\w+|tpl)\b).*",
    ),
)

LANGUAGE = Language(
    "YAML", dict.fromkeys((".yaml", ".yml"), "yaml"), identifier=r"[\w-]+", is_optional=True, shared=None
)
SERVERS = (
    ServerKind(
        "yaml-language-server",
        LANGUAGE,
        ("yaml-language-server", "--stdio"),
        "npm install --global yaml-language-server",
        # No setting keeps it from fetching a schema that a comment names.
        runs="downloads of the schemas that this repository's files name",
        settings={"yaml": {"format": {"enable": True}}},
        checks_files_alone=True,
    ),
)
