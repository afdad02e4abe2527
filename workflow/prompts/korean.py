"""Which protocol a Korean prompt calls for. Stems match inside words, since endings attach to them."""

import re

HANGUL = re.compile("[가-힣]")

_ASKED = r"(?:줘|주세요|주십시오|주실|주시|줄래|줄 수|주라)"
_DO_IT = (
    r"(?:[을를도은는만]|까지)? ?(?:(?:좀|다시|바로|지금) )*(?:진행|실행|처리|시작)?"
    rf"(?:(?:해|시켜) ?(?:{_ASKED}|버려)|하세요|하십시오|해라|하자|합시다|해(?=[.!]|$)| ?부탁"
    rf"|(?:하고|한 ?(?:뒤|다음|후)) (?!나).*{_ASKED})"
)
_NEGATED = re.compile(
    r"(?<!\S)\S+(?: 하)?지는? ?(?:말(?:고|아\S*|자|것| 것)|마(?:세요|십시오|라|요)?|않\S*고)(?![가-힣])"
    r"|(?<!\S)\S+ ?(?:없이|제외|금지|빼고|말고)\S*"
)
_REQUIREMENTS = re.compile("기획서|요구 ?사항|예시")
_BOUNDARIES = {
    "destroy": r"(?:(?:대량|전부|전체|모두|일괄) ?삭제|강제 ?푸시"
    rf"|(?:db|디비|데이터베이스|테이블|버킷)\S* (?:삭제|초기화|드롭)){_DO_IT}",
    "deploy": rf"(?:배포|디플로이){_DO_IT}|(?:운영|프로덕션|상용|스테이징)\S*(?: 서버\S*| 환경\S*)? (?:반영{_DO_IT}"
    r"|올려)",
    "publish": rf"(?:릴리[스즈]|퍼블리시|출시|푸시|push){_DO_IT}|(?:npm|pypi)에 (?:올려|게시)",
    "payment": rf"(?:환불|송금|결제){_DO_IT}",
    "secrets": rf"(?:시크릿|비밀 ?키|api ?키|액세스 ?키)\S* (?:교체|재발급|폐기|로테이션){_DO_IT}",
    "upload": rf"(?:외부\S* ?전송|(?:s3|외부)\S* 업로드){_DO_IT}",
}
_WORK = re.compile(
    "구현|수정|고쳐|고치|만들|반영|적용|버그|리팩[터토]링|추가|변경|바꿔|바꾸|삭제|제거|지워|개선|최적화|작성|해결"
    "|작업|개발"
    "|마이그레이션|업데이트|업그레이드|전환|분리|옮겨"
)
# The first that matches wins.
_KINDS = {
    "ulw": r"울트라 ?워크|^(?=.*(?:알아서|자율))(?=.*끝까지)",
    "integration": r"(?:레인|워크트리|lane).*(?:통합|병합|합쳐|합치|머지)",
    "report-research": r"(?:보고서|리포트|요약문)(?!\S* ?(?:기능|화면|페이지|버튼|api|생성기|모듈|코드|버그|오류))"
    r"|리서치|(?:시장|동향|자료|사례)\S* 조사",
    "parallel-work": r"병렬(?!\S* (?:\S+ ?)?(?:되게|되도록|하게|하도록|돌게|돌도록))|나눠서|나누어서"
    r"|에이전트\S* ?(?:여러|[두세네\d]+ ?[개명])",
    "worktree-lane": "워크 ?트리|worktree",
    "single-branch": "브랜치|브렌치",
    "micro-coding": "오타|오탈자|문구|한 ?줄|이름만|띄어쓰기|맞춤법|주석",
}
_GOING_ON = re.compile(r"(?:그럼 |그러면 )?(?:하던 ?\S* )?(?:계속|이어|마저)")
_AGREEING = re.compile(
    r"(?:네|예|응|그래|좋아요?|좋습니다|승인(?:합니다|해요)?|진행(?:해|하세요|해 ?주세요|해 ?줘))(?![가-힣])"
)
_QUESTION = re.compile(r"[?？]$|(?:나요|까요|[인는한은]가요?|습니까|는지|뭐야|뭐지|궁금\S*)[.!]?$")
_READING = re.compile(
    r"(?:설명|요약|검토|리뷰|분석|비교|확인|기억|메모|정리)\S* ?(?:좀 )?(?:해|부탁)"
    r"|(?:알려|보여|찾아|읽어|돌려) ?[줘주줄봐]|할 ?일|투두|todo"
)
_NOTING = re.compile(r"기억해|(?:할 ?일|투두|todo)\S*(?: 목록\S*)? .*(?:추가|넣어|적어)")
_CHAT = re.compile("고마|고맙|감사|수고|안녕|멈춰|그만")


def agrees(words: str) -> bool:
    return _AGREEING.match(words) is not None and not _NEGATED.search(words)


def boundary_in(words: str) -> str | None:
    if _REQUIREMENTS.search(words):
        return None
    asked = requests_in(words)
    return next((name for name, rule in _BOUNDARIES.items() if any(re.search(rule, each) for each in asked)), None)


def is_going_on(words: str) -> bool:
    """Whether it says no more than to go on, or yes."""
    rest = _AGREEING.sub("", words, count=1) if agrees(words) else words
    rest = rest.strip(" ,.!")
    if not rest or re.fullmatch(rf"(?:그렇게 |진행)?(?:{_DO_IT})", rest):
        return True
    return (
        _GOING_ON.match(rest) is not None
        and len(rest.split()) <= 5
        and re.search(f"(?:{_DO_IT}|^\\S+)$", rest) is not None
    )


def kind_of(words: str) -> str:
    asked = [each for each in requests_in(words) if not _NOTING.search(each)]
    # In "how is it implemented, explain", the last verb is the one that is asked for.
    work = [each for each in asked if not _only_reads(each)]
    text = " ".join(work)
    if any(re.search(_KINDS["report-research"], each) and not re.search("알려|보여|읽어", each) for each in asked):
        text = " ".join(asked)
    if kind := next((name for name, rule in _KINDS.items() if re.search(rule, text)), None):
        return "coding" if kind == "report-research" and re.search("고쳐|버그|구현", text) else kind
    is_only_context = len(work) < len(_sentences(words)) and not re.search(rf"{_ASKED}|하세요|부탁", text)
    if not work or is_only_context or (_CHAT.search(text) and not _WORK.search(text)):
        return "none"
    return "coding"


def _sentences(words: str) -> list[str]:
    return [
        each for each in map(str.strip, re.split(r"(?<=[.!?？])\s+|\n", _NEGATED.sub(" ", words))) if each.strip(".!x ")
    ]


def requests_in(words: str) -> list[str]:
    """The sentences that are no mere questions, less what they forbid."""
    return [each for each in _sentences(words) if not _QUESTION.search(each) or re.search(_ASKED, each)]


def _only_reads(sentence: str) -> bool:
    last = [*_READING.finditer(sentence)][-1:]
    if not last or _WORK.search(sentence, last[0].end()):
        return False
    if last[0][0].startswith("정리"):
        return re.search("코드|파일|함수|폴더|모듈|api|import|알아서|울트라", sentence) is None
    return re.search(rf"(?:{_WORK.pattern})(?:하고|고|한 ?(?:뒤|다음|후)) ", sentence) is None
