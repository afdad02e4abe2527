"""The things that an English prompt asks for, without what it only asks about, forbids or describes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_SENTENCE_END = re.compile(r"(?<=[.!?;:])\s+|\n+|\s[-–—]+\s")
_JOINT = re.compile(r"(,\s*(?:(?:and|but|or)\s)?|\s(?:and|but|then|so(?= (?:go|please|let|you can)\b))\s)")
_COURTESY = re.compile(
    r"(?:[\s*•-]+|\d+[.)]"
    r"|(?:please|pls|kindly|now|then|also|just|first|next|finally|so|ok|okay|hey|quickly|afterwards|and|let'?s"
    r"|great|cool|alright|actually|maybe|simply|feel free to|go(?: ahead and)?(?= (?!ahead|on|for)\w)"
    r"|(?:can|could|would|will) (?:you|we)(?: mind)?|help me(?: to)?|time to"
    r"|i(?: want|'d like| would like| need)(?: you)? to|(?:we|you) (?:need to|should|must|have to)|try to"
    r"|(?:make sure|be sure|remember|(?:do not|don'?t) forget) to)\b)+"
)
_RELATIVE = re.compile(r"(?:,| and| but) (?=(?:which|who|where|is|are|was|were|has|does|did|should)\b)")
_FORBIDDING = re.compile(r"(?:do not|don'?t|never|avoid|no need|not|no|without)\b")
_EXCEPTION = re.compile(r"\b(?:without|instead of|rather than|before (?:we|i))\b.*")
_ASKING = re.compile(
    r"(?:what(?! (?:i|we)\b)|why|how|which|who|where|is|are|was|were|has|does|did|should|(?:do|have) (?:i|we|you)"
    r"|(?:can|could) i"
    r"|when (?:is|was|do|does|did)|any (?:idea|thoughts|reason)\w*|explain|describe"
    r"|(?:tell|show) me (?:what|why|how|which|where|if|whether))\b"
)
# As in "a script to build and deploy" or "users can log in and pay", where the next verbs are somebody else's.
_DESCRIBING = re.compile(
    r"\b(?:an?|steps|how) .{0,80}\b(?:to|that|which) \w+(?: it| them| in| up| out)?$|\b(?:that|which) (?:can|will) "
    r"|^(?:i|we)(?:'ll| will) |^(?:users?|people|(?:the|an?|each) \w+) (?:should|must|can|will) "
    r"|^(?:when|whenever|if|after|once) (?:an?|the user|users|someone) "
    r"|^(?:when|whenever|after|once) .{0,80} (?:clicked|pressed|tapped|submitted|selected)$"
    r"|^on (?:click|tap|submit|save)$|^(?:allow|enable) \w+ to \w+$|^let (?:people|\w+(?:er|or|min)s) \w+$"
    r"|\b(?:buttons|endpoints|commands|options|actions|ways|ability) to \w+$"
)


class Clauses(NamedTuple):
    """An English prompt's clauses, each in lower case and from its verb on."""

    requests: list[str]
    # Whether it also has a question, whose clauses are left out.
    asks: bool


def clauses_in(words: str) -> Clauses:
    sentences = [" ".join(each.split()) for each in _SENTENCE_END.split(words.lower())]
    requests = [clause for each in sentences for clause in _requests_in_sentence(each)]
    parts = (part for each in sentences for part in _JOINT.split(_RELATIVE.sub(" ", each))[::2])
    asks = any(each.endswith(("?", "？")) for each in sentences) or any(_ASKING.match(_bare(each)) for each in parts)
    return Clauses(requests, asks)


def _bare(part: str) -> str:
    courtesy = _COURTESY.match(part)
    return part[courtesy.end() if courtesy else 0 :].rstrip(".!?;: ")


def _requests_in_sentence(sentence: str) -> Iterator[str]:
    parts = ["", *_JOINT.split(sentence)]
    is_open = is_describing = False
    for joint, part in zip(parts[::2], parts[1::2], strict=True):
        clause = _bare(part)
        if not joint and _ASKING.match(clause) and sentence.endswith("?") and " then " not in sentence:
            return
        is_turn = re.search("but|then", joint) is not None or "please" in part
        carries_on = (is_open or is_describing) and not is_turn
        is_forbidden = _FORBIDDING.match(clause) is not None
        if clause and not (carries_on or is_forbidden or _ASKING.match(clause)):
            yield _EXCEPTION.sub("", clause).rstrip()
        is_bare = len(clause.split()) <= (3 if is_forbidden else 1)
        is_open = is_bare and (is_forbidden or carries_on)
        is_describing = (is_describing and not is_turn) or _DESCRIBING.search(clause) is not None
