from support.local import Local


def test_a_path_that_has_become_a_symlink_shows_nothing_outside(tmp_path, monkeypatch):
    local = Local(tmp_path, monkeypatch)
    (tmp_path / "private.py").write_text("private = 1\n")
    (local.root / "a.py").symlink_to(tmp_path / "private.py")
    (local.root / "folder").symlink_to(tmp_path)
    assert [local.call().load(path).text for path in ("a.py", "folder/private.py")] == [None, None]
