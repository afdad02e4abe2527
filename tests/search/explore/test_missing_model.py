"""Whatever is wrong with the optional model, the plain ranking stays. `tests/real/semantic` has the real one."""

import pytest

FILES = {"a.py": "def retry_upload(): ...\n", "b.py": "def upload(): ...\n"}


@pytest.mark.parametrize("files", [{}, {"model.onnx": "noise", "tokenizer.json": "{"}], ids=["missing", "damaged"])
def test_an_unusable_model_gives_the_plain_ranking_and_one_notice(project, tmp_path, files):
    project.write(FILES)
    agent = project.client()
    unasked = agent.call("explore", query="retrying uploads")
    assert "semantic" not in unasked["text"]
    plain = unasked["results"]
    (model := tmp_path / "model").mkdir()
    for name, text in files.items():
        (model / name).write_text(text)
    project.configure(f'[semantic]\nmodel = "{model}"\n')
    replies = [agent.call("explore", query="retrying uploads") for _ in range(3)]
    assert [each["results"] for each in replies] == [plain] * 3
    assert [str(model) in each["text"] for each in replies] == [True, False, False]
    assert not any("withoutVectors" in each for each in replies)


def test_setup_refuses_a_folder_without_a_model_and_changes_nothing(project, tmp_path):
    done = project.run("setup", "semantic", "--model", str(tmp_path))
    assert (done.returncode, str(tmp_path) in done.stderr) == (1, True)
    assert not (project.home / "config.toml").exists()


def test_a_repository_cannot_name_a_model(project):
    project.write(FILES | {"pillion.toml": '[semantic]\nmodel = "."\n'})
    result = project.client().call("explore", query="retrying uploads")
    assert ("[semantic] belongs" in result["text"], "withoutVectors" in result) == (True, False)
