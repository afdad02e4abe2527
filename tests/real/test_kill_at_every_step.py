import pytest

from support.faulty_commit import Commit, FolderMove, check_kills


@pytest.mark.timeout(1200)
def test_killed_at_each_step_of_a_50_file_commit_the_daemon_leaves_all_old_or_all_new_files(project):
    check_kills(Commit(project), lambda steps: range(1, len(steps) + 1))


@pytest.mark.timeout(600)
def test_killed_at_each_step_of_a_folders_move_the_daemon_leaves_it_whole_in_one_place(project):
    check_kills(FolderMove(project), lambda steps: range(1, len(steps) + 1))
