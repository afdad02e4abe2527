"""A guess at which protocol and mode a prompt calls for. It only chooses what to offer, so it may be wrong.

Each English rule is matched at the start of each thing that the prompt asks. A quotation stands there as "x".
"""

import re
import unicodedata
from typing import NamedTuple

from . import korean
from .clauses import clauses_in
from .pasted import sorted_prompt
from .protocols import PROTOCOLS

# Before one of these a verb was a noun: "the build and deploy scripts", "upload progress is stuck".
_NOT_AS_NOUN = (
    r"\b(?![-_./]\w| (?:scripts?|steps?|jobs?|pipelines?|workflows?|config\w*|commands?|buttons?|functions?|methods?"
    r"|endpoints?|handlers?|logic|notes|process|flows?|forms?|tests?)\b"
    r"|(?: (?!(?:the|it|this|my|our|all|\w+thing|what\w*|when|if|once|after|as|to)\b)\w+){0,2}"
    r" (?:is|are|was|has|does|isn't|doesn't|fails?|failed|keeps|shows|should|must|needs)\b)"
)
_LIVE = r"(?:prod|production|staging|live)"
_REGISTRY = r"(?:npm|pypi|crates\.io|docker ?hub|the (?:registry|marketplace|app store))"
_SECRET = r"(?:secrets?|credentials?|passwords?|(?:api|access|private|ssh|signing|aws) (?:keys?|tokens?))"
# Up to a few words, none of which starts a remark on the object.
_FEW = r"(?: (?!(?:that|which|for|in|from|about|to|on|of)\b)\S+){0,4}"
_LAST = r"(?=$| (?:for|in|from|to|on|of|with|now)\b)"
_TO_LIVE = rf" to {_LIVE}(?:{_LAST}|(?= (?:once|when|after|if|as|today|please)\b))"
_BOUNDARIES = {
    "deploy": rf"(?:re)?deploy{_NOT_AS_NOUN}|(?:ship|roll|push|promote|release|apply)\b.*{_TO_LIVE}|go live"
    r"|roll(?: it| this)? out\b|ship (?:it|this)$|run (?:the )?(?:deploy\w*|terraform apply)\b"
    r"|run\b.* (?:on|against|in) (?:the )?prod(?:uction)?\b"
    r"(?! (?:config\w*|mode|build|settings))",
    "destroy": rf"(?:drop|wipe|truncate|erase|purge|destroy|delete|nuke){_FEW} (?:databases?|db|buckets?|clusters?"
    rf"|backups?|repo|repository|accounts|customer data|user data){_LAST}|force[- ]push|rm -rf|tear down{_FEW} "
    rf"(?:{_LIVE}|cluster)|(?:drop|wipe|truncate|erase|purge|destroy|delete)\b.* (?:in|on"
    rf"|from) (?:the )?{_LIVE}(?: database| db)?{_LAST}",
    "publish": rf"publish{_NOT_AS_NOUN}(?!{_FEW} (?:events?|messages?|diagnostics)\b)|(?:npm|cargo) publish"
    rf"|(?:cut|tag|ship){_FEW} release{_LAST}|release (?:v?\d|version|it\b|the package)"
    rf"|(?:push|release)\b.* to {_REGISTRY}"
    r"|git push\b|push(?: it| this| them| everything| (?:the|my|your|these|this) (?:branch|commits?|changes|fix|tag))?"
    r"(?: up)?(?:$| to (?:origin|main|master|github|(?:the )?remote))",
    "payment": rf"(?:pay(?! attention| down| off)|buy|purchase|refund){_NOT_AS_NOUN}|charge{_FEW} (?:card|customers?)"
    rf"|(?:transfer|send|wire){_FEW} (?:money|funds|[$€£]\d)",
    "secrets": rf"(?:rotate|revoke|regenerate|reset|change|print|reveal|show|read|share|send){_FEW} {_SECRET}{_LAST}"
    # That says where the program is to get it.
    r"(?! from (?:the |an? )?(?:env|config|settings))",
    "upload": rf"upload{_NOT_AS_NOUN}|(?:send|post|e-?mail|copy|sync)\b.* to (?:s3|pastebin|a gist|the vendor|\S+@\w)",
}
_WORK = (
    "add|address|adjust|allow|build|bump|change|clean|convert|correct|create|debug|delete|deprecate|disable|document"
    "|drop|edit|enable|ensure|extend|extract|finish|fix|format|generate|get|handle|implement|improve|inline|integrate"
    "|introduce|make|merge|migrate|modify|move|optimi[sz]e|paralleli[sz]e|patch|port|publish|reduce|refactor|release"
    "|remove|rename|repair|replace|resolve|revert|rework|rewrite|set|simplify|speed|split|stop|support|switch|tidy"
    "|update|upgrade|use|wire|write|apply|cache|let|put|sort|translate|undo|validate|cover|redesign|restructure|swap"
    "|turn|hook|prevent|backport|solve|reword|rebase|commit|install|configure|tweak|strip|bring|deduplicate"
)
_WORKERS = r"(?:sub-?agents|agents|lanes|worktrees)"
_SHARERS = rf"(?:{_WORKERS}|workers)"
_BRANCH = (
    r"(?:(?:a|the|its own|your own) )?(?:(?:new|separate|feature|fresh|git|topic|hotfix|different) )*branch"
    r"(?=$| (?:x|called|named|for|from|off|to|first|so|please|\S*[-/]\S*)\b)"
)
_BRANCH_NAME = r"(?:feat|feature|fix|bugfix|hotfix|release|chore)/\S+"
_ULW = r"(?:ulw|ultrawork)\b(?!['_-]|\.\w)"
# To name a protocol is no guess, and binds the task to it.
_NAMES_ANY = re.compile(
    rf"(?:^|\b(?:use|using|with|under|follow) (?:the )?)({'|'.join(PROTOCOLS)}) (?:protocol\b|프로토콜)"
)
_NAMES_ULW = re.compile(rf"(?a)^/?{_ULW}|\b(?:in|with|using|use) {_ULW}| ulw$|울트라 ?워크")
# As `/ulw` sends it. What follows may look like a question, or like something pasted.
_LED_BY_ULW = re.compile(r"(?i)\s*(?:ulw|ultrawork): ")
_PAPER = r"(?:report|white ?paper|literature review|(?:market|competitive) \w+|brief|briefing|memo|\w+-pager|write-?up)"
# The first that matches wins.
_KINDS = {
    "ulw": r".*\b(?:autonomously|unattended|on your own|on autopilot)\b|keep (?:going|working|at it) until\b",
    "integration": r"(?:integrate|merge|combine|land)\b.*\b(?:lane branches|agents' work)\b"
    r"|(?:integrate|merge|combine|land)\b.*\b(?:lanes|worktrees|lane[- ]\d)\b|verify the integration branch",
    "parallel-work": r"(?:do|work|implement|tackle|handle|fix|build|finish)\b"
    # Not where the program is what works in parallel.
    r"(?! \w+ing\b|.*\b(?:runs?|when|while|where|that|which)\b)"
    r".* (?:in parallel|concurrently)"
    rf"|(?:split|divide|spread|fan|farm|hand|delegate|distribute|assign|paralleli[sz]e)\b.* "
    rf"(?:across|between|among|into|over|to|with|using){_FEW} {_SHARERS}"
    rf"|(?:use|spawn|launch|start|run|have|spin up|kick off|fan out){_FEW} {_WORKERS}\b"
    r"|.*\bone (?:sub-?)?agent (?:per|for|each)\b",
    "worktree-lane": r"(?:.* )?(?:in|use) (?:a|an|its own|your own)(?: \w+){0,2} worktree\b"
    r"|(?:create|open|set up|spin up|make) an?(?: \w+){0,2} worktree(?:$| for| off| from| to)"
    r"|(?:work|take|activate)(?: \w+)? lane \w",
    "single-branch": rf"(?:switch to|check ?out|create|make|start|open|cut|move to|work on|on|new) "
    rf"(?:{_BRANCH}|(?:the|an?) \S+ branch(?:$| for| off| from)|(?:an? )?{_BRANCH_NAME})|branch (?:off|from)\b"
    r"|new branch\b"
    rf"|(?:switch to|check ?out) (?:main|master|develop)$|.* (?:on|in) (?:{_BRANCH}|{_BRANCH_NAME})|.* "
    r"on the \S+ branch\b",
    "report-research": rf"(?:research|survey){_NOT_AS_NOUN}|do{_FEW} (?:research|survey|deep dive)\b"
    r"|(?:write|draft|prepare|produce|compile|put together|give me|i need|i want|we need)(?: up| me)?"
    rf"{_FEW} {_PAPER}(?:$| (?:on|about|comparing|of|for|with|that|covering)\b)"
    r"|.*\b(?:cite|with|link|include)(?: your| the)? (?:sources|citations)$",
}
_SMALL = (
    rf"(?:{_WORK})\b.*\b(?:typos?|misspell\w+|spelling(?! check)|whitespace|indentation|punctuation|wording)"
    rf"(?:$| (?:in|on|at|of|from|x|please)\b)"
    rf"|(?:add|fix|update|remove|delete|reword){_FEW} (?:comment|docstring|unused import"
    r"|blank line|newline|semicolon|copyright year)(?:$| (?:in|on|at|of|from|to|above)\b)|bump (?:the )?version"
    r"|rename (?:the |this |a )?(?:local )?variable|.*\b(?:one[- ]line(?:r| fix| change)|tiny (?:fix|change))|typo\b"
    r"|there(?:'s| is| are)(?: an?| some)? (?:typos?|spelling)\b|s/\S+/|(?:quick|tiny|small|trivial) (?:one|tweak"
    r"|thing)$"
    r"|(?:change|set|bump|update|raise|lower|increase|decrease|reduce)\b.* to (?:x|v?\d\S*|true|false)(?: \w+)?(?:$"
    r"| in )"
    r"|(?:change|replace|rename) x (?:to|with) x|rename \S+ to \S+ in\b|add \S+ to (?:the )?\.?gitignore"
    r"|.*\b(?:should (?:say|read)|should be x)\b"
)
# It asks for nothing beyond what another clause has named.
_FIX_IT = r"(?:fix|correct|change|update)(?: it| that| them| this)?(?: please| pls)?$"
_NOTE = (
    r"(?:remember|note|keep in mind|remind me|from now on)\b|(?:add|make|put|create)\b.*\bto-?dos?\b(?! (?:app|item"
    r"|page))"
)
_CHANGES = rf"(?!stop$|make sense|let me know|{_NOTE})(?:{_WORK})\b(?! me\b)|(?:i|we) (?:need|want) an? "
# What changes nothing. Any other prompt that is no question is taken for work, in whichever language.
_READS = (
    r"(?:summari[sz]e|show|tell|list|review|look|take a look|read|compare|walk|give me|find|search|check|run|count"
    r"|help me"
    r"|understand|analy[sz]e|audit|thanks?|thx|hi|hello|stop|wait|never mind|nice|perfect"
    r"|(?:that |it )?looks (?:good|right)"
    rf"|i (?:don't|do not) (?:get|understand)|i wonder|i'm (?:curious|wondering|confused)|research shows)\b|{_NOTE}"
)
_BUG = re.compile(
    r"\b(?:bugs?|crash\w*|broken?|regression|fails?|failing|wrong|throws|hangs)\b|버그|오류|에러|안 ?[돼되]"
)
# The first that matches wins. Work that none matches is coding.
_MODES = {
    "adoption-analysis": r"\badopt(?:ing|ion)?\b|\b(?:should|whether) we (?:should )?(?:use|switch|move|migrate)\b"
    r"|\bworth (?:using|switching)\b|도입|채택",
    "report": r"\bexecutive summary\b",
    "coding": r"\b(?:implement|fix|refactor|debug|bug)\b|구현|버그|리팩[터토]링|고쳐",
    "design": r"\b(?:redesign|mock-?ups?|wireframes?|ui|ux|typography|colou?r (?:scheme|palette)|look and feel)\b"
    r"|\b(?:design|layout)\b.*\b(?:page|screen|form|dashboard|logo)\b|디자인|레이아웃|시안",
    "web-analysis": r"https?://|\b(?:search|on) the (?:web|internet)\b|\bonline\b|\blatest (?:news|version|release)\b"
    r"|웹에서|웹 ?검색|인터넷|최신 (?:뉴스|버전|정보|동향)",
}
# An answer as short as "the second one" goes on with the task.
_MAX_REPLY_BYTES = 20
_AGREEING = r"y|yes|yep|yeah|sure|go ahead|go for it|do (?:it|that|so)|confirm(?:ed)?|i confirm|approved?"
_GOING_ON = r"continue|go on|keep going|carry on|proceed|resume|try again|retry|finish (?:it|up)|ok|okay|next"
_ONLY_GOING_ON = re.compile(
    rf"(?:(?:{_AGREEING}|{_GOING_ON}|please|now|and|thanks|(?:looks|sounds) good(?=\W+\w))\b\W*)+"
)
# What follows such a lead is the document's own text: "Implement this PRD: ... publish a post".
# A first line that only names one, as in "Update the README", is no lead.
_DOCUMENT = re.compile(
    r"(?i)(?=[^:\n]*(?::|\b(?:this|these|following|below)\b)|\W*\w+\s*\n|#|implement\b)"
    r"[^:\n]*\b(?:prd|spec|specification|requirements|stories|readme|guide|runbook)\b[^:\n]*"
    r"|(?:new )?(?:feature|feature request|user story)(?=:)"
)


class Intent(NamedTuple):
    """What a prompt seems to ask for. `kind` is None for a prompt that only says to go on."""

    kind: str | None
    boundary: str | None = None
    agrees: bool = False
    # Whether the person named the kind, so that it is no guess.
    is_named: bool = False
    mode: str | None = None
    is_bug: bool = False


def intent_of(prompt: str) -> Intent:
    words, has_failure = sorted_prompt(unicodedata.normalize("NFC", prompt))
    words = words.lower()
    if named := "ulw" if _LED_BY_ULW.match(prompt) else _named(words):
        intent = Intent(named, is_named=True)
    elif not words.strip("x \n"):
        intent = Intent("coding" if has_failure else "none")
    else:
        intent = _in_korean(words) if _is_korean(words) else _in_english(words)
    return intent._replace(mode=_mode(intent.kind, words), is_bug=has_failure or _BUG.search(words) is not None)


def _named(words: str) -> str | None:
    for request in korean.requests_in(words) if _is_korean(words) else clauses_in(words).requests:
        if found := _NAMES_ANY.search(request):
            return found[1]
        if _NAMES_ULW.search(request):
            return "ulw"
    return None


def _is_korean(words: str) -> bool:
    """Korean prompts are full of English names, and an English one may mention a Korean word."""
    return 4 * sum(bool(korean.HANGUL.search(each)) for each in words.split()) > len(words.split())


def _in_korean(words: str) -> Intent:
    if boundary := korean.boundary_in(words):
        return Intent("approval-boundary", boundary, korean.agrees(words))
    return Intent(None, agrees=korean.agrees(words)) if korean.is_going_on(words) else Intent(korean.kind_of(words))


def _in_english(words: str) -> Intent:
    if len(words) < 80 and _ONLY_GOING_ON.fullmatch(words):
        return Intent(None, agrees=re.search(rf"\b(?:{_AGREEING})\b", words) is not None)
    requests, asks = clauses_in(words)
    lead = _DOCUMENT.match(words)
    if boundary := _first(_BOUNDARIES, clauses_in(lead[0]).requests if lead else requests):
        return Intent("approval-boundary", boundary, agrees=re.match(rf"(?:{_AGREEING})[,.!]", words) is not None)
    if kind := _first(_KINDS, requests):
        return Intent(kind)
    small = [each for each in requests if re.match(_SMALL, each)]
    small += [each for each in requests if small and re.match(_FIX_IT, each)]
    if any(re.match(_CHANGES, each) for each in requests if each not in small):
        return Intent("coding")
    if small:
        return Intent("micro-coding")
    if requests and re.match(rf"(?:{_GOING_ON})\b", requests[0]):
        return Intent(None)
    if asks or not requests or any(re.match(_READS, each) for each in requests):
        return Intent("none")
    return Intent("coding" if len(words.encode(errors="replace")) > _MAX_REPLY_BYTES else None)


def _mode(kind: str | None, words: str) -> str | None:
    is_work = kind not in ("none", None)
    for name, rule in _MODES.items():
        is_said = re.search(rule, words) is not None
        if name == "report":
            is_said |= kind == "report-research"
        # "Fix the online status" is no reason to search the web, nor "where is the bug" to change code.
        if is_said and not (name == "coding" and not is_work) and not (name == "web-analysis" and is_work):
            return name
    return PROTOCOLS[kind or "none"].mode


def _first(rules: dict[str, str], requests: list[str]) -> str | None:
    return next((name for name, rule in rules.items() if any(re.match(rule, each) for each in requests)), None)
