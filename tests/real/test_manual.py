"""The manual's examples, run in a project that has the files which they name."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.client import TIMEOUT_SECONDS, wait_until
from support.gated import checks
from support.servers import switch_on

CHECKOUT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text() for path in (CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md"))}
FILES = {
    "README.md": "# Example\n",
    "pyproject.toml": "",
    "src/example.py": "value = 1\nprint(value)\n",
    "src/app.py": "retries = 3\nretry_limit = 5  # TODO: fn make_init(\nuser_id = 1\n\n\ndef parse_row(row):\n"
    "    return row\n\n\ndef get_total():\n    return parse_row(1)\n",
    "src/user_service.ts": "export const UserId = 1;\n",
    "mm/copy.py": "def copy_page():\n    pass\n",
    "shop.py": "LIMIT = 3\n\n\nclass Cart:\n    items = []\n\n    # Both in cents.\n\n    def total(self):\n"
    "        result = 0\n        result += sum(self.items)\n        return result\n",
    ".gitignore": "__pycache__\n",
}
# These pages work in examples/shop.
IN_THE_SHOP = ("README.md", "guide.md")
# A command, with its here-document if it has one, and what it prints.
STEP = re.compile(r"(?m)^\$ (.*<<'EOF'\n(?:.*\n)*?EOF|.*)\n((?:(?!\$ ).*\n)*)")


def blocks(language):
    fenced = ((name, re.findall(rf"(?ms)^```{language}\n(.*?)^```", page)) for name, page in PAGES.items())
    return {name: found for name, found in fenced if found}


def shell_in(project):
    switch_on(project, Path(sys.executable).parent)
    project.env |= {"HOME": str(project.home.parent)}
    project.env = {
        name: value for name, value in project.env.items() if not name.startswith(("XDG", "CLAUDE", "CODEX"))
    }
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message", "Start")

    def run(line):
        options = {"cwd": project.root, "env": project.env, "text": True, "timeout": 2 * TIMEOUT_SECONDS}
        return subprocess.run(["bash", "-c", line], input="", stdout=-1, stderr=subprocess.STDOUT, **options)

    return run


@pytest.fixture
def shell(project):
    project.write(FILES)
    return shell_in(project)


def assert_transcripts(page, shell):
    """A row `...` stands for any rows, and `...` within a row for any text."""
    for command, shown in STEP.findall("".join(blocks("console")[page])):
        done = shell(command)
        rows = (".*".join(map(re.escape, row.split("..."))) + "\n" for row in shown.splitlines())
        pattern = "".join("(?:.*\n)*" if row == ".*\n" else row for row in rows)
        exit_code = int(shown.startswith(("pillion: ", "Verdict: failed")))
        is_as_shown = bool(re.fullmatch(pattern, done.stdout))
        assert (done.returncode, is_as_shown) == (exit_code, True), f"{command}\n{done.stdout}"


@pytest.mark.parametrize("page", [page for page in blocks("console") if page not in IN_THE_SHOP])
def test_each_transcript_is_what_the_commands_print(project, shell, page):
    if page == "gates.md":
        project.write({"pillion.toml": blocks("toml")[page][0]})
    assert_transcripts(page, shell)


@pytest.mark.parametrize("page", IN_THE_SHOP)
def test_each_transcript_in_the_shop_is_what_the_commands_print(project, page):
    shutil.copytree(CHECKOUT / "examples/shop", project.root, dirs_exist_ok=True)
    shell = shell_in(project)
    # A busy machine must not turn an answer into a pending one.
    project.configure(f"[lsp]\nedit_wait_seconds = {TIMEOUT_SECONDS}\n")
    other = project.client()
    wait_until(lambda: not other.call("explore", query="cart").get("pending"))
    if page == "guide.md":
        project.env["PILLION_SESSION"] = "guide"
    else:
        other.call("lsp", action="diagnostics", path="shop/")
    assert_transcripts(page, shell)


@pytest.mark.parametrize("page", blocks("sh"))
def test_each_command_succeeds(shell, page):
    # Those that install Pillion or start a child agent have tests of their own.
    for line in "".join(blocks("sh")[page]).splitlines():
        if line.startswith("pillion ") and not line.startswith("pillion jobs"):
            done = shell(line)
            assert done.returncode == 0, f"{line}\n{done.stdout}"


def test_each_example_of_the_reference_is_understood(project, shell):
    project.configure(checks(test=["true"]))
    examples = re.findall(r"(?m)^Result: .*\n\n    (.*)", PAGES["protocol.md"])
    assert len(examples) == PAGES["protocol.md"].count("\n### pillion/")
    for line in examples:
        done = shell(line)
        assert done.returncode in (0, 1) and "has a bug" not in done.stdout, f"{line}\n{done.stdout}"


def test_each_settings_example_loads(project):
    agent = project.client()
    for text in (text for found in blocks("toml").values() for text in found):
        project.configure(text)
        assert "is ignored" not in agent.call("status")["text"], text


def test_the_example_quest_completes(project):
    project.write({".pillion/quests/team/configure.md": blocks("markdown")["learning.md"][0]})
    assert "0 of 20 XP" in project.run("quests", "start", "team").stdout
    project.write({"local.json": '{"database": "dev"}'})
    assert "20 of 20 XP" in project.run("quests").stdout


def test_each_link_leads_somewhere():
    for name, page in (PAGES | {"CHANGELOG.md": (CHECKOUT / "CHANGELOG.md").read_text()}).items():
        folder = CHECKOUT if name in ("README.md", "CHANGELOG.md") else CHECKOUT / "docs"
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"`[^`\n]*`", "", page)):
            target = folder / (path or name)
            assert target.exists(), (name, path)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                name,
                anchor,
            )


def test_the_readme_leads_to_every_page():
    assert set(re.findall(r"\]\(docs/([\w-]+\.md)", PAGES["README.md"])) == set(PAGES) - {"README.md"}
