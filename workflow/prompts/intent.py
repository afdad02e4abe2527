"""Which protocol a prompt calls for. Each rule is matched at the start of each thing that the prompt asks.

What the prompt quotes stands there as "x".
"""

import re
from typing import NamedTuple

from .clauses import requests_in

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
    rf"|roll out\b|run (?:the )?(?:deploy\w*|terraform apply)\b|run\b.* (?:on|against|in) (?:the )?prod(?:uction)?\b"
    r"(?! (?:config\w*|mode|build|settings))",
    "destroy": rf"(?:drop|wipe|truncate|erase|purge|destroy|delete|nuke){_FEW} (?:databases?|db|buckets?|clusters?"
    rf"|backups?|repo|repository|accounts|customer data|user data){_LAST}|force[- ]push|rm -rf|tear down{_FEW} "
    rf"(?:{_LIVE}|cluster)|(?:drop|wipe|truncate|erase|purge|destroy|delete)\b.* (?:in|on|from) {_LIVE}{_LAST}",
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
    "|update|upgrade|use|wire|write|apply|cache|let|put|sort|translate|undo|validate"
)
_WORKERS = r"(?:sub-?agents|agents|lanes|worktrees)"
_BRANCH = (
    r"(?:(?:a|the) )?(?:(?:new|separate|feature|fresh) )*branch"
    r"(?=$| (?:x|called|named|for|from|off|to|first|\S*[-/]\S*)\b)"
)
# The first that matches wins.
_KINDS = {
    "ulw": r"/?(?:ulw|ultrawork)\b(?!['_-])|.*\b(?:in|with|using|use) (?:ulw|ultrawork)\b(?!['_-])|.* ulw$",
    "integration": r"(?:integrate|merge|combine)\b.*\b(?:lanes|worktrees|lane branches|agents' work)$"
    r"|(?:integrate|merge|combine)\b.*\b(?:lanes|worktrees) (?:into|back|together)|verify the integration branch",
    "parallel-work": r"(?:do|work|implement|tackle|handle|fix|build|finish)\b"
    # Not where the program is what works in parallel.
    r"(?! \w+ing\b|.*\b(?:runs?|when|while|where|that|which)\b)"
    r".* (?:in parallel|concurrently)"
    rf"|(?:split|divide|spread|fan|paralleli[sz]e)\b.* (?:across|between|among|into|over|to|with){_FEW} {_WORKERS}"
    rf"|(?:use|spawn|launch|start|run) (?:\d+|two|three|four|five|several|multiple|parallel){_FEW} {_WORKERS}",
    "worktree-lane": r"(?:.* )?in (?:a|an|its own|your own)(?: new| separate| isolated| fresh)?(?: git)? worktree$"
    r"|(?:create|open|set up|make) a(?: new| separate)?(?: git)? worktree(?:$| for)"
    r"|(?:work|take|activate)(?: \w+)? lane \w",
    "single-branch": rf"(?:switch to|check ?out|create|make|start|move to|work on|on) (?:{_BRANCH}|the \S+ branch\b)"
    rf"|(?:switch to|check ?out) (?:main|master|develop|(?:feat|feature|fix|release)/\S+)$|.* on {_BRANCH}",
    "report-research": rf"(?:research|survey){_NOT_AS_NOUN}"
    r"|(?:write|draft|prepare|produce|compile|put together|give me)(?: up| me)?"
    rf"{_FEW} (?:report|white ?paper|literature review|market analysis)(?:$| (?:on|about|comparing|of|for|with)\b)",
}
_SMALL = (
    rf"(?:{_WORK})\b.*\b(?:typos?|misspell\w+|spelling(?! check)|whitespace|indentation|punctuation|wording)"
    rf"(?:$| (?:in|on|at|of|from|x|please)\b)"
    rf"|(?:add|fix|update|remove|delete|reword){_FEW} (?:comment|docstring|unused import"
    r"|blank line|newline|semicolon|copyright year)(?:$| (?:in|on|at|of|from|to|above)\b)|bump (?:the )?version"
    r"|rename (?:the |this |a )?(?:local )?variable|.*\b(?:one[- ]line(?:r| fix| change)|tiny (?:fix|change))|typo\b"
    r"|there(?:'s| is| are)(?: an?| some)? typos?\b"
)
# It asks for nothing beyond what another clause has named.
_FIX_IT = r"(?:fix|correct) (?:it|that|them|this)(?: please)?$"
_TROUBLE = r".*\b(?:crash(?:es|ed|ing)|(?:is|are) (?:broken|failing)|fails|throws|hangs|(?:does not|doesn't) work)\b"
_CHANGES = rf"(?!stop$|make sense)(?:{_WORK})\b(?! me\b)|{_TROUBLE}|(?:i|we) (?:need|want) an? "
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
    """What a prompt asks for. `kind` is None for a prompt that only says to go on."""

    kind: str | None
    boundary: str | None = None
    agrees: bool = False
    # Whether the kind was named, and not read from a prompt.
    is_order: bool = False


def intent_of(prompt: str) -> Intent:
    plain = prompt.strip().lower()
    if len(plain) < 80 and _ONLY_GOING_ON.fullmatch(plain):
        return Intent(None, agrees=re.search(rf"\b(?:{_AGREEING})\b", plain) is not None)
    requests = list(requests_in(prompt))
    lead = _DOCUMENT.match(prompt.lstrip())
    if boundary := _first(_BOUNDARIES, list(requests_in(lead[0])) if lead else requests):
        return Intent("approval-boundary", boundary, agrees=re.match(rf"(?:{_AGREEING})[,.!]", plain) is not None)
    if kind := _first(_KINDS, requests):
        return Intent(kind)
    small = [each for each in requests if re.match(_SMALL, each)]
    small += [each for each in requests if small and re.match(_FIX_IT, each)]
    if any(re.match(_CHANGES, each) for each in requests if each not in small):
        return Intent("coding")
    if small:
        return Intent("micro-coding")
    return Intent(None if requests and re.match(rf"(?:{_GOING_ON})\b", requests[0]) else "none")


def _first(rules: dict[str, str], requests: list[str]) -> str | None:
    return next((name for name, rule in rules.items() if any(re.match(rule, each) for each in requests)), None)
