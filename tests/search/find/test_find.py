FILES = [
    "net/tcp_input.c", "net/tcp_input_helper.c", "net/tcp.h", "drivers/touch_cp_input.c", "kernel/sched/core.c",
    "kernel/sched/core_sched.c", "net/core.c", "fs/ext4/inode.c", "fs/ext2/inode.c", "docs/ext4/inodes.rst",
    "net/netfilter.c", "Kconfig", "arch/Kconfig", "app/user_service.ts", "app/[id]/page.tsx",
    "docs/Überblick.md",
]  # fmt: skip


def found(agent, query, **params):
    return [file["path"] for file in agent.call("find", query=query, **params)["files"]]


def test_the_intended_file_comes_first(folder, agent):
    folder.write(dict.fromkeys(FILES, ""))
    expected = {
        "tcp_input": "net/tcp_input.c",
        "tcp": "net/tcp.h",
        "tcp_inptu": "net/tcp_input.c",
        "tcp_inpt_hlpr": "net/tcp_input_helper.c",
        "tcp_imput_helpar": "net/tcp_input_helper.c",
        "sched/core": "kernel/sched/core.c",
        "shced/core.c": "kernel/sched/core.c",
        "kernel core": "kernel/sched/core.c",
        "core sched": "kernel/sched/core_sched.c",
        "ext4inode": "fs/ext4/inode.c",
        "netfliter": "net/netfilter.c",
        "kconfig": "Kconfig",
        "UserService": "app/user_service.ts",
        "[id]/page": "app/[id]/page.tsx",
        "überblick": "docs/Überblick.md",
        "inode *.rst": "docs/ext4/inodes.rst",
        "inode fs/ !ext2/": "fs/ext4/inode.c",
        "./net/core.c": "net/core.c",
        f"{folder.root}/arch/Kconfig": "arch/Kconfig",
    }
    assert {query: found(agent, query)[0] for query in expected} == expected
    assert agent.call("find", query="zzzqqq")["text"].startswith(f"No file matches among {len(FILES)} files.")


def test_a_line_number_and_highlights(folder, agent):
    folder.write({"é/main.py": ""})
    result = agent.call("find", query="main.py:12:5")
    assert (result["text"], result["line"]) == ("é/main.py:12", 12)
    assert result["files"][0]["positions"] == list(range(2, 9))
    assert agent.call("find", query="mnp")["files"][0]["positions"] == [2, 5, 7]


def test_pages_neither_repeat_nor_drop(folder, agent):
    names = [f"d{n}/{name}" for n in range(9) for name in ("item.c", "items.c", "my_item.h", "i_t_e_m.c", "itme.c")]
    folder.write(dict.fromkeys(names, "x\n"))
    agent.call("read", path="d7/my_item.h")
    for query in ("item", "d/item", ""):
        paged, cursor = [], None
        while not paged or cursor:
            result = agent.call("find", query=query, limit=4, cursor=cursor)
            paged, cursor = paged + [file["path"] for file in result["files"]], result["cursor"]
        assert paged == found(agent, query, limit=100) and sorted(paged) == sorted(names)


def test_reading_between_pages_shifts_nothing(folder, agent):
    folder.write({f"mod{n}.py": "x\n" for n in range(6)})
    first = agent.call("find", query="mod", limit=3)
    agent.call("read", path="mod5.py")
    assert found(agent, "mod", cursor=first["cursor"]) == ["mod5.py", "mod3.py", "mod4.py"]


def test_files_come_and_go(folder, agent):
    folder.write({"old.txt": ""})
    assert found(agent, "*.txt") == ["old.txt"]
    (folder.root / "old.txt").rename(folder.root / "new.txt")
    assert found(agent, "txt") == ["new.txt"]
    (folder.root / "new.txt").rename(folder.root / "old.txt")
    assert found(agent, "txt") == ["old.txt"]


def test_frecency_and_git_state_order_a_tier_and_outlast_the_daemon(project):
    project.write(dict.fromkeys([*(f"{name}/util.py" for name in "abcde"), "utilities.py"], "x\n"))
    project.git("add", ".")
    project.git("commit", "-m", "first")
    agent = project.client()
    assert [path[0] for path in found(agent, "util")] == list("abcdeu")
    project.write({"e/util.py": "y\n"})
    project.editor().open("c/util.py")
    agent.edit("d/util.py", "SWAP 1:", "+z")
    for _ in range(9):
        agent.call("read", path="utilities.py")
    assert [path[0] for path in found(agent, "util")] == list("dceabu")
    project.stop()
    agent = project.client()
    assert [path[0] for path in found(agent, "util")] == list("dceabu")
    assert found(agent, "")[0] == "utilities.py"
