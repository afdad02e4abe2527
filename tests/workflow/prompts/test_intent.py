"""The guess at a prompt's protocol and mode. The expected values are model-labelled."""

import json
import unicodedata
from pathlib import Path

import pytest

from pillion.workflow.prompts.intent import intent_of

LOG = "Deploy started by ci-bot\nRun kubectl apply -f k8s/prod\nDelete old pods: 3"
PROMPTS = {
    "none": [
        "What does parse_row do?",
        "Why is the deploy script so slow?",
        "How do I publish to npm?",
        "Explain the ledger to me",
        "Is it safe to drop the users database?",
        "Where are the secrets read?",
        "Which branch am I on?",
        "Summarize the README",
        "thanks, that looks right",
        "Should we work in parallel here?",
        "Show me the callers of read_row",
        "Tell me why the build fails",
        "Look at the diff and tell me if anything is broken",
        "Research shows this is slow, is that right?",
        "List the steps to build, test and deploy",
        "Stop",
        "Remember that we always use tabs",
        "Add a todo to write the changelog",
        "Read the API key from the environment",
        "Don't change anything, just tell me what fails",
    ],
    "micro-coding": [
        "Fix the typo in the README",
        "fix a typo",
        "Please correct the spelling in docs/intro.md",
        "Add a comment to parse_row",
        "Remove the unused import in app.py",
        "Bump the version to 1.2.3",
        "There's a typo in the README, fix it",
        "Correct the typo 'teh'",
        "Rename the variable tmp to total",
        "Can you fix the indentation in config.yaml?",
    ],
    "coding": [
        "Upload size limit should be 10 MB",
        "On click, publish the draft",
        "When the form is submitted, upload the photo to S3",
        "Feature: upload an avatar from the profile page",
        "Bitte behebe den Fehler im Warenkorb",
        "Fix the tokenizer",
        "Implement date parsing",
        "Refactor the parser, but do not deploy",
        "Add a retry to the upload handler",
        "Fix the deploy script",
        "Add a publish button to the editor",
        "The app crashes when the file is empty",
        "Could you add support for YAML?",
        "Write tests for the payment module",
        "Make the tests run in parallel",
        "Add a typo checker to the editor",
        "Improve branch coverage of the lexer",
        "Integrate the Stripe client into checkout",
        "Fix the report generator",
        "Rename secret_key to signing_key everywhere",
        "Implement this PRD: users write posts.\nPublish a post with one click.\nUpload a cover image.",
        "Fix the error that says 'deploy failed'",
        "Update the parser without publishing it",
        "Fix the typo in the README and implement the export",
        "Remove the token refresh loop",
        "Why does it fail? Find out, then fix it.",
        "Fix the bulwark module",
        "Implement login. Users should be able to upload a photo and pay with a card.",
        "Create a form to log in, reset passwords and upload files",
        "Write a script that will build the wheel, sign it and upload it",
        "Fix it, I'll push and deploy later",
        "Upload progress bar is broken",
        "Add export. When a user clicks save, upload the file to S3",
        "Fix the race when two workers write concurrently",
        "Implement fetching the pages in parallel",
        "Create a branch selector dropdown",
        "Add buttons to edit, publish and delete a post",
        "Allow editors to schedule and publish articles",
        "Implement the delete-account endpoint",
        "Implement the spec\nPublish a post with one click",
        "We need a cache for the parser",
        "I need you to speed up the importer",
    ],
    "single-branch": [
        "Switch to the release branch and fix the crash",
        "Create a new branch and add the export",
        "Check out feature/dates",
        "Make a new branch for this and fix the bug",
        "Add the export on a new branch",
    ],
    "ulw": ["ulw: port the parser to Rust", "Migrate the whole test suite with ultrawork", "/ulw finish the importer"],
    "report-research": [
        "Research the state of WebGPU in browsers",
        "Write a report comparing SQLite and DuckDB",
        "Prepare a market analysis of note-taking apps",
    ],
    "parallel-work": [
        "Implement the three importers in parallel",
        "Split this work across three agents",
        "Use four subagents to migrate the packages",
    ],
    "worktree-lane": ["Do the migration in a separate worktree", "Take lane 2", "Create a worktree for the parser"],
    "integration": ["Integrate the lanes", "Merge the verified lanes into one branch"],
    "approval-boundary": [
        "Deploy to production",
        "Fix the bug and deploy it",
        "Publish the package to PyPI",
        "Drop the staging database",
        "Rotate the API keys",
        "Upload the build to S3",
        "Refund the customer",
        "Force push to main",
        "Bump the version to 2 and publish",
        "Switch to main and deploy",
        "Push my changes",
        "git push origin main",
        "When the tests pass, deploy to production",
        "Deploy what is on main",
        "Run the tests, then push to origin",
        "Can you cut a release?",
        "Ship it to staging once CI is green",
        "Update the README\nThen deploy to production",
        "Add a publish button and deploy it",
        "Enable metrics logging and deploy",
        "Read the credentials from .env",
    ],
}
KOREAN = {
    "none": [
        "이 설정은 어디서 읽나요?",
        "캐시가 어떻게 구현되어 있는지 설명해 주세요",
        "배포는 언제 했어?",
        "코드 수정 없이 원인만 알려 줘",
        "우리는 항상 탭을 쓴다는 거 기억해 줘",
        "할 일에 변경 로그 작성 추가해 줘",
        "감사합니다",
    ],
    None: ["계속", "계속해 줘", "이어서 진행해 주세요", "하던 거 마저 해 줘", "네"],
    "micro-coding": ["오타 수정해 줘", "안내 문구만 바꿔 주세요", "한 줄만 고쳐 줘", "함수 이름만 바꿔 줄래?"],
    "coding": [
        "파서를 리팩터링해 주세요",
        "배포 스크립트 버그 고쳐 줘",
        "결제 기능을 구현해 줘",
        "토큰 만료 처리를 수정해 줘",
        "고쳐 주고 배포는 하지 마세요",
        "배포 없이 설정만 반영해 줘",
        "기획서대로 만들어 줘. 예시: 관리자가 환불해 주세요 버튼을 누른다",
        "보고서 화면에 필터 추가해 줘",
        "이미지 변환이 병렬로 돌도록 수정해 줘",
        "로그인이 계속 실패해요",
        "이 버그 고쳐 줄 수 있어?",
    ],
    "single-branch": ["브랜치 새로 만들어서 작업해 줘"],
    "ulw": ["울트라워크 파서 이식", "자율적으로 끝까지 구현해 주세요"],
    "report-research": ["요약문을 작성해 줘", "결과를 보고서로 정리해 주세요"],
    "parallel-work": ["세 작업을 병렬로 진행해 줘", "모듈별로 나눠서 해 주세요"],
    "approval-boundary": [
        "배포해 줘",
        "이 주문 환불해 주세요",
        "로그를 대량 삭제하세요",
        "외부 전송해 줘",
        "강제 푸시 해 줘",
    ],
}
PASTED = {
    f"why does this happen?\n\n{LOG}": "none",
    f"why does this happen?\r\n\r\n{LOG}".replace("\n", "\r\n"): "none",
    f"what went wrong here?\n{LOG}": "none",
    f"Here is the log:\n\n{LOG}\n\nExplain it": "none",
    f"{LOG}\nerror: no such host\n\nFix the script": "coding",
    f"{LOG}\nerror: no such host\nwhat is this?": "none",
    f"왜 이런 거예요?\n\n{LOG}": "none",
    f"```\n{LOG}\n```\nIs that normal?": "none",
    "> Deploy to production\n\nWho wrote that?": "none",
    'What does "force push to main" mean?': "none",
    '"배포해 줘"라는 문구를 바꿔 줘': "micro-coding",
    'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1': "coding",
    "Do these:\n- fix the parser\n  and its tests\n- deploy to production": "approval-boundary",
}
MODES = {
    "Should we adopt Biome? Write a report on it": "adoption-analysis",
    "이 라이브러리 도입을 검토해 줘": "adoption-analysis",
    "Write a report on the UI bugs": "report",
    "Fix the UI of the login form": "coding",
    "Add a retry": "coding",
    "Redesign the settings page": "design",
    "What is the latest version of Node?": "web-analysis",
    "Where is the bug?": None,
}


@pytest.mark.parametrize("table", [PROMPTS, KOREAN], ids=["english", "korean"])
def test_prompts_route_as_a_person_would_expect(table):
    expected = {prompt: kind for kind, prompts in table.items() for prompt in prompts}
    assert {prompt: intent_of(prompt).kind for prompt in expected} == expected


def test_most_prompts_that_the_rules_were_not_tuned_on_get_their_protocol():
    """To keep its worth, mend no rule with these in view. `-s` shows the scores."""
    for name, rows in json.loads((Path(__file__).parents[2] / "data/prompts.json").read_bytes()).items():
        hits = sum(intent_of(row["prompt"]).kind == row["kind"] for row in rows)
        print(f"Written {name}: {hits} of {len(rows)}")
        assert hits >= 0.8 * len(rows)


def test_what_is_pasted_or_quoted_asks_for_nothing():
    assert {prompt: intent_of(prompt).kind for prompt in PASTED} == PASTED


def test_a_prompt_may_choose_a_mode():
    assert {prompt: intent_of(prompt).mode for prompt in MODES} == MODES


def test_decomposed_korean_is_korean():
    assert intent_of(unicodedata.normalize("NFD", "배포해 줘")).boundary == "deploy"


def test_only_a_protocols_own_name_binds():
    named = [
        "ulw: port it",
        "ulw: why is it slow? Find out",
        "울트라워크로 해 줘",
        "Use the parallel-work protocol for this",
    ]
    others = [
        "알아서 끝까지 구현해 줘",
        "Do it in parallel",
        "What is ulw?",
        "Don't use ulw",
        "울트라워크 없이 고쳐 줘",
    ]
    assert [each for each in named + others if intent_of(each).is_named] == named
