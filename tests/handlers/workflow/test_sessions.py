"""What a person reads in `sessions` and `status`."""

from support.client import wait_until
from support.gated import BAD, Gated


def test_live_work_comes_first_under_its_title(tmp_path):
    project = Gated(tmp_path)
    try:
        live = project.client(session="pi-1")
        live.call("specGate", objective="Mend\n\x1b[2Jthe doubling")
        live.call("write", path="app.py", content=BAD)
        live.call("structuralGate")
        writer, reader = project.client(session="pi-2"), project.client(session="pi-3")
        writer.call("write", path="new.txt", content="")
        for agent in (writer, reader):
            agent.call("read", path="app.py")
        project.run("write", "new.txt", "x", "--session", "pi-2")
        writer.close()
        reader.close()
        project.run("check", "--session", "stray")
        project.run("todo", "add", "Feed the seals")

        def sessions(**params):
            return {each["name"]: each for each in live.call("sessions", **params)["sessions"]}

        wait_until(lambda: {name for name, each in sessions().items() if each["live"]} == {"pi-1", "cli"})
        titles = [sessions()[name]["title"] for name in ("cli", "pi-1", "pi-2")]
        assert titles == ["Feed the seals", "Mend [2Jthe doubling", "Changes to new.txt"]
        assert (list(sessions(limit=3)), sessions()["pi-1"]["outdated"]) == (["cli", "stray", "pi-1"], True)
        text, verbose = (project.run("sessions", *flags).stdout for flags in ([], ["--verbose"]))
        places = [text.index(each) for each in ("Live", *titles[:2], "failed (outdated)", "Ended", titles[2])]
        assert (places == sorted(places), "pi-3" in text, "pi-3" in verbose) == (True, False, True)

        project.editor().open("app.py")
        wait_until(lambda: "1 open buffer\n" in project.run("status").stdout)
        counters = ["revisionBytes" in project.run("status", *flags).stdout for flags in ([], ["--verbose"])]
        assert counters == [False, True]
    finally:
        project.close()
