"""How much each kind of evidence, and each kind of file, counts in a ranking."""

from collections.abc import Mapping
from typing import NamedTuple

from ...indexers.definitions.roles import Role
from .question import Question


class Weights(NamedTuple):
    """The weights of one ranking. A file's score is the weighted sum of its evidence, times its role's weight."""

    evidence: Mapping[str, float]
    roles: Mapping[Role, float]


_FOR_QUESTIONS = Weights(
    {
        # The terms in its text, in the names that it defines, in its own name and in its folders' names.
        "text": 1.0,
        "names": 0.4,
        "file_name": 0.6,
        "folder": 0.4,
        # How much of its name the question spells out.
        "whole_file_name": 0.7,
        # Its best chunk, the next two, and runs of the question's words in those.
        "chunk": 0.7,
        "further_chunks": 0.3,
        "phrase": 0.8,
        # It defines a name that the question has, or the question has its path.
        "defined": 0.8,
        "place": 1.2,
        "size": 0.2,
        # What the optional model makes of its chunks.
        "meaning": 2.0,
    },
    {"code": 1, "docs": 0.6, "settings": 0.6, "test": 0.33, "aside": 0.33, "data": 0.2},
)
# A report names what its author called, which is seldom what is at fault. Its title says most.
_FOR_REPORTS = Weights(
    {**_FOR_QUESTIONS.evidence, "title": 0.45, "names": 0.25, "file_name": 0.9, "whole_file_name": 0.4}
    | {"chunk": 0.4, "further_chunks": 0.15, "defined": 0.3, "size": 0.3, "meaning": 1.0},
    {"code": 1, "docs": 0.4, "settings": 0.5, "test": 0.25, "aside": 0.25, "data": 0.15},
)
# A question with one of these words is about such files. A report has them whatever it is about.
_ROLE_WORDS: Mapping[Role, str] = {
    "docs": "documented documentation docs readme guide manual tutorial explained described",
    "settings": "configured configuration config settings ci workflow pinned dependencies dockerfile makefile",
    "test": "test tests tested testing fixture fixtures",
    "aside": "example examples sample benchmark changelog license licence",
}


def weights_for(question: Question) -> Weights:
    if question.is_report:
        return _FOR_REPORTS
    asked: list[Role] = [role for role, signs in _ROLE_WORDS.items() if not question.words.isdisjoint(signs.split())]
    return _FOR_QUESTIONS._replace(roles={**_FOR_QUESTIONS.roles, **dict.fromkeys(asked, 1.0)})
