"""The `[languages]` settings."""

import re

from attrs import Factory, frozen


@frozen
class LanguageSettings:
    """One language's table. Under a built-in language's name, it adds to that language."""

    suffixes: list[str] = Factory(list[str])
    file_names: list[str] = Factory(list[str])
    interpreters: list[str] = Factory(list[str])
    # "module:function" of an installed tree-sitter grammar.
    grammar: str | None = None
    # The text of a tree-sitter query.
    query: str | None = None
    # Types of node whose children are blocks, although no brackets enclose them.
    lists: list[str] = Factory(list[str])

    def __attrs_post_init__(self) -> None:
        for word in (*self.suffixes, *self.file_names, *self.interpreters, *self.lists):
            if word.split() != [word] or "/" in word:
                raise ValueError(f"has {word!r} in a list of single words")
        for suffix in self.suffixes:
            if suffix.rfind(".") != 0:
                raise ValueError(f"has {suffix!r} in `suffixes`, which must each have one dot, at the start")
        if self.grammar is not None and not re.fullmatch(r"\w+(?:\.\w+)*:\w+", self.grammar):
            raise ValueError(f'has the `grammar` {self.grammar!r}, which must be like "tree_sitter_ocaml:language"')
