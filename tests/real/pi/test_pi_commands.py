"""The commands and keys that a person uses in Pi, apart from the workflow's."""

import json
import re
from contextlib import closing
from pathlib import Path

from real.pi.driver import PiHome
from support.client import wait_until
from support.gated import BAD, GOOD, Gated

HELLO = 'export default (pi) => pi.registerTool({ name: "hello", description: "Hi", parameters: { type: "object" } });'
LONG_PASTE = "".join(f"\t./row {number} é\r\n" for number in range(1, 31))


def test_the_manual_has_every_command_and_no_other(home):
    manual = (Path(__file__).parents[3] / "docs/pi.md").read_text()
    commands = home.start().command("get_commands")["commands"]
    ours = {each["name"] for each in commands if "/extensions/pillion/" in each["sourceInfo"]["path"]}
    assert set(re.findall(r"(?m)^\| `/([\w:-]+)", manual)) == ours - {"skill:autopilot", "skill:prd-architect"}


def test_a_mistyped_command_gets_its_usage_and_starts_nothing(home, model):
    pi = home.start()
    for line, meant in {
        "effort hihg": "/effort [LEVEL]",
        "effort high now": "/effort [LEVEL]",
        "update stats": "/update status",
        "fff-rescan all": "/fff-rescan",
        "btw:clear it": "/btw:clear",
        "btw:tangent": "/btw:tangent QUESTION",
        "btw clear": "/btw:clear",
        "efort high": "/effort [LEVEL]",
        "autopilto port it": "/autopilot [TEXT]",
        "EFFORT": "/effort [LEVEL]",
        "btw:nwe": "/btw:new [QUESTION]",
        "btw:summarise": "/btw:summarize",
        "btw:forget": "/btw:clear",
    }.items():
        assert meant in pi.reply_to(line).partition("Usage:")[2], line
    assert {event["notifyType"] for event in pi.events("extension_ui_request", method="notify")} == {"info"}
    assert (model.requests, pi.events("agent_start")) == ([], [])

    # Pi itself would take this for a prompt.
    assert pi.reply_to("effort\nlow").startswith("Effort:")
    assert "/mode" in pi.reply_to("code returns 404")
    for prompt in "/code returns 404", "/etc/hosts is wrong", "/api is slow":
        pi.prompt(prompt)
        assert pi.request.last_text == prompt
        pi.finish()


def test_effort_sets_pis_thinking_level(home):
    models = json.loads((home.agent_folder / "models.json").read_text())
    main, eyes, _ = models["providers"]["mock"]["models"]
    main["reasoning"] = True
    eyes |= {"reasoning": True, "thinkingLevelMap": {"xhigh": "xhigh"}}
    (home.agent_folder / "models.json").write_text(json.dumps(models))
    home.configure(defaultThinkingLevel="low", modelThinkingLevels={"mock/eyes": "minimal"})
    pi = home.start()

    def level_after(typed):
        reply, level = pi.reply_to(f"effort {typed}"), pi.command("get_state")["thinkingLevel"]
        assert reply.startswith(f"Effort: {level}")
        return level

    assert list(map(level_after, ["", "OFF", "max", "", "auto"])) == ["low", "off", "high", "high", "low"]
    pi.command("set_model", provider="mock", modelId="eyes")
    assert list(map(level_after, ["max", "auto"])) == ["xhigh", "minimal"]
    pi.command("set_model", provider="mock", modelId="other-eyes")
    assert level_after("high") == "off"


def test_the_index_is_shown_and_rescanned(own_home, open_terminal, project):
    project.write({"a.txt": "1\n", "b.txt": "2\n"})
    files = project.client().call("status", wait=True)["index"]["files"]
    terminal = open_terminal(own_home)
    terminal.enter("/fff-health")
    terminal.screen(f"Index: ready, {files} files")
    project.write({"c.txt": "3\n"})
    terminal.enter("/fff-rescan")
    terminal.screen(f"unnoticed. Index: ready, {files + 1} files", without="Checking")


def test_the_status_row_follows_the_mode_and_the_todos(home, terminal):
    terminal.screen("pillion · default · standard ·", without="todos")
    for line in "/intensity deep", "/todos add One", "/todos add Two", "/todos done 1":
        terminal.enter(line)
    terminal.screen("pillion · default · deep · todos 1/2 ·")
    terminal.enter("/intensity standard")
    terminal.screen("pillion · default · standard · todos 1/2 ·", without="depth")

    child = home.start(RLM_DEPTH="2")
    wait_until(lambda: "· depth 2" in child.status)


def test_arguments_and_files_are_completed(own_home, open_terminal, project):
    names = ["src/billing/user_service.py", "src/main.py", "docs/my notes.md", "odd\x1b[2Jservice.py"]
    project.write(dict.fromkeys(names, "x = 1\n"))
    listener = project.client(options={"events": ["tool_result"]})
    terminal = open_terminal(own_home)
    # Once Pi runs commands, it also completes them.
    terminal.enter("/effort")
    terminal.screen("Effort:")

    def complete(typed, offered, result):
        terminal.type(typed)
        terminal.screen(offered)
        terminal.press("Tab")
        terminal.screen(f"─ {result} ─")
        terminal.press("C-u")
        terminal.screen("─", without=result)

    complete("/effort au", "→ auto", "/effort auto")
    # Pi's own completion allows no typo.
    complete("see (@usrservce", "→ user_service.py", "see (@src/billing/user_service.py")
    complete("@mynotes", "→ my notes.md", '@"docs/my notes.md"')
    terminal.type("@bill")
    terminal.screen("→ billing/ src/billing/ user_service.py")
    terminal.press("C-u")
    complete("@docs/", "→ my notes.md", '@"docs/my notes.md"')
    # None of it counts as the agent's work.
    terminal.use("bash", command="true")
    assert [each["params"]["data"]["tool"] for each in wait_until(lambda: listener.notifications)] == ["bash"]


def test_the_next_paste_stays_whole(terminal, model):
    def command(line):
        terminal.type(line)
        terminal.press("Enter")

    terminal.enter("/paste")
    terminal.screen("The next paste")
    terminal.type("Log:")
    terminal.paste(LONG_PASTE)
    terminal.screen("./row 29 é ./row 30 é", without="paste")
    terminal.paste(LONG_PASTE)
    terminal.screen("./row 30 é [paste #1")
    terminal.press("Enter")
    assert model.next_request().last_text.split() == ["Log:", *LONG_PASTE.split() * 2]

    terminal.enter("/paste")
    terminal.screen("The next paste")
    command("/paste cancel")
    terminal.screen("as usual", without="The next paste")
    terminal.paste(LONG_PASTE)
    terminal.screen("[paste #1")


def test_the_model_reloads_pi_and_goes_on(home, terminal):
    terminal.prompt("Add a tool")
    assert "hello" not in terminal.request.tools
    terminal.enter("/reload-runtime")
    terminal.screen("The agent is at work")
    (home.agent_folder / "extensions/hello.ts").write_text(HELLO)
    terminal.use("reload_runtime")
    assert {"hello", "reload_runtime", "explore"} <= terminal.request.tools.keys()
    assert "Add a tool" in terminal.request.text("user")
    terminal.request.say("The tool is there.")
    terminal.screen("The tool is there.", without="Working")


def test_a_reload_beside_other_calls_waits_for_the_end_of_the_run(home, model):
    pi = home.start()
    assert "reload_runtime" in pi.request.tools
    (home.agent_folder / "prompts").mkdir()
    (home.agent_folder / "prompts/hello.md").write_text("Hello")
    pi.results(pi.begin(("reload_runtime", {}), ("bash", {"command": "true"})))
    assert "hello" not in pi.commands
    pi.finish()
    # The skills come last.
    wait_until(lambda: {"hello", "skill:autopilot"} <= set(pi.commands))
    pi.prompt("Next")
    assert [request.last_text for request in model.requests[2:]] == ["Next"]


def test_only_a_persons_agent_with_a_shell_may_reload(home):
    assert "reload_runtime" not in home.start("--exclude-tools", "bash").request.tools
    assert "reload_runtime" not in home.start(RLM_DEPTH="1").request.tools


def test_stopping_the_agent_drops_the_reload_that_it_asked_for(home):
    pi = home.start()
    assert "reload_runtime" in pi.request.tools
    (home.agent_folder / "prompts").mkdir()
    (home.agent_folder / "prompts/hello.md").write_text("Hello")
    pi.results(pi.begin(("reload_runtime", {}), ("bash", {"command": "true"})))
    pi.command("abort")
    pi.prompt("Next")
    pi.finish()
    pi.prompt("Last")
    assert "hello" not in pi.commands


def test_a_reload_is_no_way_past_the_gate(tmp_path, model, installed_pi):
    with closing(Gated(tmp_path)) as gated, closing(PiHome(tmp_path, gated, model, installed_pi)) as home:
        pi = home.start()
        pi.prompt("Make double faster")
        pi.call("write", path="app.py", content=BAD)
        gated.configure("[gates]\nenabled = false\n" + (gated.home / "config.toml").read_text())
        pi.use("reload_runtime")
        assert "double(2) is not 4" in pi.try_to_finish()
        pi.call("write", path="app.py", content=GOOD + "# Faster.\n")
        pi.finish()
        wait_until(lambda: "passed" in pi.status_of("pillion-verdict"))
