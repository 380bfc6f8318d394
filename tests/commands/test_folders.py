import pytest

from reporting.commands.output_folder import claim
from reporting.system.errors import BadInput


def names(folder):
    return sorted(entry.name for entry in folder.iterdir() if not entry.name.startswith("."))


def publish(folder, kind, name, text):
    with claim(folder, kind) as output:
        archive = output.set_aside()
        with output.staging() as scratch:
            (scratch / name).write_text(text)
    return archive


@pytest.mark.parametrize("name", ["thesis.tex", "params.yaml", "results.json", "report.html", ".git"])
def test_a_folder_of_other_files_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(BadInput, match="holds other files"), claim(tmp_path, "run"):
        pass
    assert [(entry.name, entry.read_text()) for entry in tmp_path.iterdir()] == [(name, "mine")]


def test_a_file_is_no_output_folder(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(BadInput, match="it is a file"), claim(tmp_path / "out", "run"):
        pass


def test_only_the_earlier_run_moves(earlier_run):
    (earlier_run / "notes.txt").write_text("mine")
    with claim(earlier_run, "run") as output:
        archive = output.set_aside()
    assert names(earlier_run) == ["notes.txt"]
    assert names(archive) == ["report.html", "results.json", "summary.md"]
    assert not archive.is_relative_to(earlier_run)


def test_every_earlier_output_is_kept(tmp_path):
    archives = [publish(tmp_path / "site", "site", "index.html", text) for text in "abc"]
    assert [(folder / "index.html").read_text() for folder in [*archives[1:], tmp_path / "site"]] == ["a", "b", "c"]


def test_one_kind_of_output_does_not_replace_another(tmp_path):
    publish(tmp_path / "out", "bundle", "manifest.json", "a")
    with pytest.raises(BadInput, match="holds a bundle"), claim(tmp_path / "out", "run"):
        pass


def test_a_users_file_is_never_overwritten(tmp_path):
    publish(tmp_path / "site", "site", "index.html", "a")
    (tmp_path / "site" / "style.css").write_text("mine")
    with pytest.raises(BadInput, match="left alone"):
        publish(tmp_path / "site", "site", "style.css", "ours")
    assert (tmp_path / "site" / "style.css").read_text() == "mine"


def test_unfinished_output_is_not_published(tmp_path):
    with pytest.raises(ZeroDivisionError), claim(tmp_path, "site") as output, output.staging() as scratch:
        (scratch / "index.html").write_text("half")
        raise ZeroDivisionError
    assert names(tmp_path) == []


def test_a_linked_folder_stays_a_link(tmp_path, earlier_run):
    (tmp_path / "link").symlink_to(earlier_run)
    with claim(tmp_path / "link", "run") as output, pytest.raises(BadInput, match="Another command"):
        output.set_aside()
        with claim(earlier_run, "run"):
            pass
    assert (tmp_path / "link").is_symlink() and names(earlier_run) == []
