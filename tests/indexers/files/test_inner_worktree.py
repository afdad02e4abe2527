"""Agents make their worktrees inside the first one."""


def test_a_worktree_of_the_same_repository_is_no_part_of_it(project):
    project.write({"a.txt": "needle\n"})
    project.git("add", "a.txt")
    project.git("commit", "--quiet", "--message", "Start")
    project.configure('[checks]\ntest = {command = ["true"], needs_trust = false}\n')
    agent = project.client()
    agent.call("route", prompt="Fix the typo")
    project.git("worktree", "add", "--quiet", ".claude/worktrees/aside")
    project.git("init", "--quiet", "other")
    found = agent.call("grep", pattern="needle")
    assert [each["path"] for each in found["matches"]] == ["a.txt"]
    assert [each["path"] for each in found["skippedPaths"]] == ["other/"]
    assert agent.call("structuralGate")["changed"] == []
