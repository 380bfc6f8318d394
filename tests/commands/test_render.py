import shutil
from pathlib import Path

import pytest

from reporting.commands.output_folder import MARKER, claim
from reporting.commands.stored import render
from reporting.config.load import dump_params, load_params
from reporting.system.errors import BadInput

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "synthetic-results-v1.json"
PAGES = ("summary.md", "results.csv", "report.html", "junit.xml")


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    """A results file among the user's own files."""
    folder = tmp_path_factory.mktemp("week")
    for name in PAGES:
        (folder / name).write_text("mine")
    return folder, render(shutil.copy(VERSION_1, folder / "monday.json"))


@pytest.fixture
def downloaded(rendered, tmp_path):
    """A run without its hidden files, as a CI artifact is."""
    folder = shutil.copytree(rendered[1].folder, tmp_path / "run", ignore=shutil.ignore_patterns(".*"))
    shutil.copy(VERSION_1, folder / "results.json")
    (folder / "params.yaml").write_text(dump_params(load_params("smoke")))
    return folder


def test_a_named_results_file_gets_a_folder_of_its_own(rendered):
    folder, run = rendered
    assert {(folder / name).read_text() for name in PAGES} == {"mine"}
    assert run.report == folder / "monday-report" / "report.html" and run.report.is_file()


@pytest.mark.parametrize("name", ["quick", "no-gpu", "starved-cpu"])
def test_a_run_of_an_earlier_release_is_known(shared, tmp_path, name):
    (tmp_path / name).mkdir()
    for file in (shared / "inputs" / "runs" / name).iterdir():
        shutil.copyfile(file, tmp_path / name / file.name)
    with claim(tmp_path / name, "run") as output:
        assert sorted(file.name for file in output.set_aside().iterdir()) == ["params.yaml", "results.json"]


def test_a_run_without_its_marker_is_known_by_what_its_files_hold(downloaded):
    (downloaded / "notes.txt").write_text("mine")
    with claim(downloaded, "run") as output:
        output.set_aside()
    assert [entry.name for entry in downloaded.iterdir() if not entry.name.startswith(MARKER)] == ["notes.txt"]


@pytest.mark.parametrize("name", [*PAGES, "params.yaml", "notebooks/mine.ipynb"])
def test_a_users_file_beside_results_is_not_taken_for_the_runs(downloaded, name):
    (downloaded / name).parent.mkdir(exist_ok=True)
    (downloaded / name).write_text("mine")
    with pytest.raises(BadInput, match=name.partition("/")[0]), claim(downloaded, "run"):
        pass
    assert (downloaded / name).read_text() == "mine"


def test_rendering_leaves_a_users_page_and_keeps_an_edited_one(downloaded, tmp_path):
    edited = (downloaded / "summary.md").read_text() + "My remark"
    (downloaded / "summary.md").write_text(edited)
    (downloaded / "results.csv").write_text("mine")
    with pytest.raises(BadInput, match=r"results\.csv"):
        render(downloaded)
    (downloaded / "results.csv").unlink()
    render(downloaded)
    assert [file.read_text() for file in tmp_path.glob(".run.earlier/*/summary.md")] == [edited]
