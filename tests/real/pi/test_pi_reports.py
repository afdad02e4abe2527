"""What Pi tells the event log."""

from support.client import wait_until
from support.daemon_faults import kill_daemon

NAMES = ["session_start", "session_end", "turn_start", "turn_end", "agent_end", "tool_result"]


def test_the_log_has_each_event_once_and_no_text(home, folder):
    folder.write({"a.txt": "one\n"})
    listener = folder.client(options={"events": NAMES})
    pi = home.start("--tools", "+ls")
    pi.call("read", path="a.txt")
    pi.refusal("read", file="a.txt")
    pi.call("ls", path=".")
    pi.refusal("bash", command="echo private words; exit 3")
    pi.finish()
    pi.close()

    wait_until(lambda: listener.notifications and listener.notifications[-1]["params"]["name"] == "session_end")
    events = [each["params"] for each in listener.notifications]
    turns = ["turn_start", "tool_result", "turn_end"] * 4 + ["turn_start", "turn_end"]
    assert [each["name"] for each in events] == ["session_start", *turns, "agent_end", "session_end"]
    assert len({each["session"] for each in events}) == 1
    results = [each["data"] for each in events if each["name"] == "tool_result"]
    outcomes = [(each["tool"], each["success"], each.get("exitCode")) for each in results]
    assert outcomes == [("read", True, None), ("read", False, None), ("ls", True, None), ("bash", False, 3)]
    assert results[-1].keys() >= {"errsig", "durationMs"}
    assert "private" not in str(events)


def test_a_turn_goes_on_without_the_server(own_home, project):
    pi = own_home.start()
    pi.call("bash", command="true")
    kill_daemon(project)
    assert pi.call("bash", command="echo still here") == "still here\n"
    pi.finish()
    assert pi.notices == []
