"""A repository's settings can only restrict until they are trusted, and cannot bring the daemon down."""

import tomllib

import pytest

from pillion.workspace.settings.files import Settings, SettingsFiles
from pillion.workspace.state.trust import Trust


@pytest.fixture
def trust(project, monkeypatch):
    monkeypatch.setenv("PILLION_HOME", str(project.home))
    yield (trust := Trust(str(project.root)))
    trust.close()


@pytest.mark.parametrize(
    ("user", "workspace", "untrusted"),
    [
        ("lsp.enabled = false", "lsp.enabled = true", False),
        ("", "lsp.enabled = false", False),
        ("", "lsp.forward = true", False),
        ("lsp.disable = ['ty']", "lsp.disable = ['zls']", ["ty", "zls"]),
        ("lsp.prefer = ['ty']", "lsp.prefer = ['pylsp']", ["ty"]),
        ("", "lsp.prefer = ['pyright']", ["pyright"]),
        ("", "lsp.max_servers = 500", 6),
        ("lsp.max_servers = 4", "lsp.max_servers = 2", 2),
        ("", "daemon.idle_seconds = inf", 900),
        ("search.max_files = 10", "search.max_files = 20", 10),
        ("", "search.index_home = true", False),
        ("gates.enabled = true", "gates.enabled = false", True),
        ("checks.test = ['true']", "gates.enabled = false", True),
        ("", "gates.enabled = false", False),
    ],
)
def test_what_would_loosen_waits_for_trust(project, trust, user, workspace, untrusted):
    project.configure(user)
    project.write({"pillion.toml": workspace})
    ((table, given),) = tomllib.loads(workspace).items()
    ((key, wanted),) = given.items()
    notices = []
    settings = SettingsFiles(str(project.root), trust, notices.append)
    assert (getattr(getattr(settings.refresh(), table), key), len(notices)) == (untrusted, untrusted != wanted)
    trust.grant((each, trust.digest(each)) for each in settings.loosening)
    assert getattr(getattr(settings.refresh(), table), key) == wanted


def test_a_codec_that_would_hide_ascii_waits_for_trust(project, trust):
    waiting, plain = ["cp037", "utf-16-le", "utf-7", "iso2022_jp"], ["latin-1", "shift_jis", "gbk", "utf-32-le"]
    project.configure("encoding.utf-32-le = 'utf-32-le'")
    project.write({"pillion.toml": "".join(f"encoding.{codec} = '{codec}'\n" for codec in waiting + plain)})
    settings = SettingsFiles(str(project.root), trust)
    assert list(settings.refresh().encoding) == plain
    trust.grant((each, trust.digest(each)) for each in settings.loosening)
    assert list(settings.refresh().encoding) == waiting + plain


def test_a_repository_cannot_switch_on_the_servers_that_the_user_switched_off(project):
    del project.env["PILLION_LSP"]
    project.configure("[lsp]\nenabled = false\n")
    project.write({"pillion.toml": "[lsp]\nenabled = true\n", "a.py": "x = 1\n"})
    agent = project.client()
    assert ["pillion trust" in agent.call("read", path="a.py")["text"] for _ in range(2)] == [True, False]
    assert "switched off" in agent.refusal("lsp", action="hover", path="a.py", line=1, symbol="x").message
    assert "enabled = true" in project.run("trust", "--yes").stdout
    assert "switched off" not in agent.call("lsp", path="a.py")["text"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (f"a = {'[' * 5000}{']' * 5000}", "nested"),
        (f"lsp.servers.ty.options.a = {'[' * 200}{']' * 200}", "nested"),
        (f"lsp.servers.ty.options{'.a' * 30_000} = 1", "nested"),
        (f"daemon.idle_seconds = {'9' * 5000}", "digits"),
        ("# Long\n" * 10_000, "larger"),
        *((f"encoding.'*' = '{name}'", "codec") for name in ("idna", "punycode", "undefined", "unicode_escape", "hex")),
        ('encoding."*" = "a\\u0000"', "codec"),
        ("encoding.'a\\' = 'latin-1'", "pattern"),
        ("encoding.'[a-' = 'latin-1'", "pattern"),
    ],
    ids=lambda value: value[:30],
)
def test_settings_that_cannot_be_used_are_ignored_with_the_cause(shared_project, folder, settings, cause):
    folder.write({"a.txt": "naïve\n"})
    shared_project.write({"pillion.toml": settings})
    try:
        text = folder.client().call("read", path="a.txt")["text"]
    finally:
        (shared_project.root / "pillion.toml").unlink()
    assert "1:naïve" in text and "is ignored" in text and cause in text


def test_the_daemon_starts_beside_such_settings(project):
    project.write({"pillion.toml": f"a = {'[' * 5000}{']' * 5000}"})
    assert "is ignored" in project.client().call("status")["text"]


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    ("glob", "matching", "others"),
    [
        ("*.txt", ["a.txt", "deep/er/é.txt", "/outside/a.txt"], ["a.txt.bak"]),
        ("legacy/", ["legacy/a", "src/legacy/deep/a"], ["legacy"]),
        ("/old", ["old", "old/a"], ["src/old"]),
        ("old/**/*.c", ["old/a.c", "old/x/y/a.c"], ["a.c", "src/old/a.c"]),
        ("[z-a]", ["z"], ["m"]),
        ("*a" * 30 + "*b", ["a" * 60 + "b"], ["a" * 60]),
    ],
)
def test_an_encodings_glob_matches_as_in_an_ignore_file_and_never_backtracks(glob, matching, others):
    settings = Settings(encoding={"*": "cp1252", glob: "koi8-r"})
    assert list(map(settings.codec_for, matching + others)) == ["koi8-r"] * len(matching) + ["cp1252"] * len(others)
