"""The things that an English prompt asks for, without what it only quotes, forbids or describes."""

import re
from collections.abc import Iterator

# The request stands at the start or the end of a long prompt, around what was pasted.
_EDGE_CHARACTERS = 4000
_QUOTED = re.compile(r"(?ms)```.*?(?:```|\Z)|^>[^\n]*|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|(?<!\w)'[^'\n]*'(?!\w)")
_SENTENCE_END = re.compile(r"(?<=[.!?;:])\s+|\n+|\s[-–—]+\s")
_JOINT = re.compile(r"(,\s*(?:(?:and|but|or)\s)?|\s(?:and|but|then)\s)")
_COURTESY = re.compile(
    r"(?:[\s*•-]+|\d+[.)]"
    r"|(?:please|pls|kindly|now|then|also|just|first|next|finally|so|ok|okay|hey|quickly|afterwards|and|let'?s"
    r"|go(?: ahead and)?(?= (?!ahead|on|for)\w)|(?:can|could|would|will) (?:you|we)(?: mind)?|help me(?: to)?|time to"
    r"|i(?: want|'d like| would like| need)(?: you)? to|(?:we|you) (?:need to|should|must|have to)|try to"
    r"|(?:make sure|be sure|remember|(?:do not|don'?t) forget) to)\b)+"
)
_FORBIDDING = re.compile(r"(?:do not|don'?t|never|avoid|no need|not|no|without)\b")
_EXCEPTION = re.compile(r"\b(?:without|instead of|rather than|before (?:we|i))\b.*")
_ASKING = re.compile(
    r"(?:what|why|how|which|who|where|is|are|does|did|should|do (?:i|we|you)|can i|explain|describe"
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


def requests_in(prompt: str) -> Iterator[str]:
    """Each clause in lower case, from its verb on. A question's clauses are left out."""
    if len(prompt) > 2 * _EDGE_CHARACTERS:
        prompt = _QUOTED.sub("X", prompt)
        prompt = f"{prompt[:_EDGE_CHARACTERS]}\n{prompt[_EDGE_CHARACTERS:][-_EDGE_CHARACTERS:]}"
    for sentence in _SENTENCE_END.split(_QUOTED.sub("X", prompt.replace("’", "'")).lower()):
        yield from _requests_in_sentence(" ".join(sentence.split()))


def _requests_in_sentence(sentence: str) -> Iterator[str]:
    parts = ["", *_JOINT.split(sentence)]
    is_open = is_describing = False
    for joint, part in zip(parts[::2], parts[1::2], strict=True):
        courtesy = _COURTESY.match(part)
        clause = part[courtesy.end() if courtesy else 0 :].rstrip(".!?;: ")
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
