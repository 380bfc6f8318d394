"""What a researcher sees in a cell, and what one notebook remembers of another."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup

import reporting
from reporting.commands import stages
from reporting.notebook.cells import CellProgress
from reporting.notebook.pictures.speech import log_mel
from reporting.notebook.reading import STAGE_PARAMETERS, unread_settings
from reporting.results.store import save_results
from tests.synthetic import corrupt, make_results


@pytest.fixture
def in_notebooks(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    return tmp_path


@pytest.fixture
def no_devices(monkeypatch):
    for stage in ("check_devices", "check_exporters"):
        monkeypatch.setattr(stages, stage, lambda *_: None)


def test_parameters_that_ran_in_one_notebook_hold_in_the_next(in_notebooks, no_devices, capsys):
    first = reporting.open_workspace(None, None)
    assert (first.params.model, first.folder.path) == ("tiny", in_notebooks / "output" / "smoke-notebook")
    changed = reporting.open_workspace(None, {"repeats": 7, "accuracy.max_wer_increase": 0.01}, "mine")
    assert changed.set_up().results.command == "parakeet-report run mine/params.yaml"
    later = reporting.open_workspace(None, None)
    assert (later.params, later.folder.path) == (changed.params, in_notebooks / "mine")
    assert "'repeats': 7" in capsys.readouterr().err
    assert reporting.open_workspace(None, {}).params == first.params


@pytest.mark.parametrize("slip", [{"out": "taken"}, {"out": 5}, {"overrides": {"audio": "taken/notes.txt"}}])
def test_what_was_refused_is_not_remembered(in_notebooks, no_devices, slip):
    (in_notebooks / "taken").mkdir()
    (in_notebooks / "taken" / "notes.txt").write_text("mine")
    with pytest.raises(reporting.BadInput):
        reporting.open_workspace(**{"profile": None, "overrides": None} | slip).set_up()
    assert reporting.open_workspace(None, None).set_up().folder == in_notebooks / "output" / "smoke-notebook"


def test_a_page_is_never_another_runs(tmp_path):
    mine, other = make_results(), replace(make_results(), started="2030-01-01T00:00:00+00:00")
    (tmp_path / "report.html").write_text("<head></head>")
    save_results(other, tmp_path / "results.json")
    assert "about:srcdoc" in reporting.Run(other, tmp_path).page()._repr_html_()
    with pytest.raises(reporting.BadInput, match="no report of this run"):
        reporting.Run(mine, tmp_path).page()


def test_a_relative_path_starts_where_output_does_unless_it_is_beside_the_notebook(in_notebooks):
    for folder in ("above", "notebooks/beside"):
        (in_notebooks / folder).mkdir()
        name = folder.rpartition("/")[2]
        assert reporting.open_workspace("smoke", {"audio": name}).params.audio == str(in_notebooks / folder)


def test_a_functions_input_starts_where_output_does_too(in_notebooks):
    for name in ("run", "bundle"):
        (in_notebooks / name).mkdir()
    save_results(make_results(), in_notebooks / "run" / "results.json")
    assert reporting.site(["run"], in_notebooks / "site").is_file()
    with pytest.raises(reporting.BadInput, match=str(in_notebooks / "bundle")):
        reporting.unpack("bundle")


@pytest.mark.parametrize("overrides", [{"repeats", 3}, [("repeats", 3)], [{"repeats": 3}], 3])
def test_overrides_of_another_kind_are_refused_in_words(overrides):
    with pytest.raises(reporting.BadInput, match="takes a mapping such as"):
        reporting.open_workspace("smoke", overrides)


@pytest.mark.parametrize(
    ("history", "unread"),
    [
        (["profile = None\nafresh = True\nsize = 2\noverrides = {'repeats': size}", "run = work.report()"], ["afresh"]),
        (["profile = None\nafresh = True", "work.report(afresh)"], []),
        (["profile = None", "overides = {}", "work = reporting.open_workspace()"], ["overides"]),
        (["overides = {}", "overrides = {}", "title = 'for my plot'"], []),
    ],
)
def test_a_setting_that_nothing_reads_is_noticed(history, unread):
    assert unread_settings(history, STAGE_PARAMETERS) == unread


def test_a_measurement_that_crashed_is_not_reused(in_notebooks, monkeypatch):
    calls = []

    def measure(params, results, progress, logs):
        calls.append(results.variants[0].fail("crashed") if not calls else None)

    monkeypatch.setattr(stages, "measure", measure)
    work = reporting.open_workspace("smoke", {"variants": ["torch-fp32"]})
    assert [work.measure().results.variants[0].status for _ in range(3)] == ["failed", "ok", "ok"]
    assert len(calls) == 2


def test_chatter_is_folded_away(capsys, monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda data, **_: shown.append(data["text/html"]))
    with CellProgress("Stage"):
        print("<noise>", file=sys.stderr)
    assert capsys.readouterr().err == "" and "<pre>&lt;noise&gt;</pre></details>" in shown[-1]


def test_a_run_and_its_tables_read_like_the_report(tmp_path):
    results = make_results()
    corrupt(results.variants[2], 0.3)
    results.warnings = ["A <b>warning</b>."]
    run = reporting.Run(results, tmp_path)
    summary = BeautifulSoup(run._repr_html_(), "html.parser")
    assert (summary.strong.text, "#d1342a" in summary.strong["style"]) == ("FAIL", True)
    assert "A <b>warning</b>." in summary.text and "2,440 MB" in summary.text
    exports = run.table("exports")._repr_html_()
    assert "<td>2,440</td>" in exports and "NaN" not in exports and "None" not in exports
    assert "<b>fails</b>" in run.table("checks")._repr_html_()


def test_the_drawn_features_are_the_preprocessors(sample_speech):
    import torch

    from reporting.parakeet.features import Preprocessor

    audio = sample_speech[0][1]
    features, _ = Preprocessor(128)(torch.from_numpy(audio), torch.tensor([len(audio)]))
    np.testing.assert_allclose(log_mel(audio), features[0].numpy(), atol=5e-3)
