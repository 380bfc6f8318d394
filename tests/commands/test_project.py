import reporting
from reporting.commands.project import find_notebooks


def test_init_never_overwrites_an_edit(tmp_path):
    assert set(reporting.init(tmp_path).values()) == {"copied"}
    edited, deleted = tmp_path / "notebooks" / "03_run.ipynb", tmp_path / "params" / "cpu.yaml"
    edited.write_text("mine")
    deleted.unlink()
    outcomes = reporting.init(tmp_path)
    assert (outcomes.pop(edited), outcomes.pop(deleted), set(outcomes.values())) == ("kept", "copied", {"unchanged"})
    assert edited.read_text() == "mine"


def test_the_copies_are_used_and_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert find_notebooks(None) is None
    reporting.init(".")
    (tmp_path / "params" / "smoke.yaml").write_text("title: Edited")
    assert reporting.check("smoke").title == "Edited"
    assert find_notebooks(None) == tmp_path / "notebooks"
    said = capsys.readouterr().err
    assert str(tmp_path / "params" / "smoke.yaml") in said and str(tmp_path / "notebooks") in said
