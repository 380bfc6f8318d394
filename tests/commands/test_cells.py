"""What a researcher sees in a cell, and what one notebook remembers of another."""

import os
import signal
import sys

import numpy as np
import pytest
from bs4 import BeautifulSoup

import reporting
from reporting.commands import stages
from reporting.notebook.cell_progress import CellProgress
from reporting.notebook.pictures.speech import log_mel
from reporting.notebook.reading import unread_names
from reporting.system.interrupts import deferring_interrupts
from tests.synthetic import corrupt, make_results


@pytest.fixture
def in_notebooks(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    return tmp_path


def test_parameters_set_in_one_notebook_hold_in_the_next(in_notebooks):
    first = reporting.open_workspace(None, None)
    assert (first.params.model, first.folder.path) == ("tiny", in_notebooks / "output" / "smoke-notebook")
    changed = reporting.open_workspace(None, {"repeats": 7, "accuracy.max_wer_increase": 0.01}, "mine")
    later = reporting.open_workspace(None, None)
    assert (later.params, later.folder.path) == (changed.params, in_notebooks / "mine")
    assert reporting.open_workspace(None, {}).params == first.params


def test_a_relative_path_starts_where_output_does_unless_it_is_beside_the_notebook(in_notebooks):
    for folder in ("above", "notebooks/beside"):
        (in_notebooks / folder).mkdir()
        name = folder.rpartition("/")[2]
        assert reporting.open_workspace("smoke", {"audio": name}).params.audio == str(in_notebooks / folder)


@pytest.mark.parametrize("overrides", [{"repeats", 3}, [("repeats", 3)], [{"repeats": 3}], 3])
def test_overrides_of_another_kind_are_refused_in_words(overrides):
    with pytest.raises(reporting.BadInput, match="takes a mapping such as"):
        reporting.open_workspace("smoke", overrides)


def test_a_name_that_nothing_reads_is_noticed():
    cell = "profile = None\nafresh = True\ncolour = 1\nsize = 2\noverrides = {'repeats': size}"
    assert unread_names(cell, "work.report()") == ["afresh", "colour"]
    assert unread_names(cell, "work.report(afresh)") == ["colour"]


def test_a_measurement_that_crashed_is_not_reused(in_notebooks, monkeypatch):
    calls = []

    def measure(params, results, progress, logs):
        calls.append(results.variants[0].fail("crashed") if not calls else None)

    monkeypatch.setattr(stages, "measure", measure)
    work = reporting.open_workspace("smoke", {"variants": ["torch-fp32"]})
    assert [work.measure().results.variants[0].status for _ in range(3)] == ["failed", "ok", "ok"]
    assert len(calls) == 2


def test_an_interrupt_is_one_line_and_chatter_is_folded_away(capsys, monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda data, **_: shown.append(data["text/html"]))
    with pytest.raises(KeyboardInterrupt) as caught, CellProgress("Stage"):
        print("<noise>", file=sys.stderr)
        raise KeyboardInterrupt
    assert len(caught.value._render_traceback_()) == 1
    assert capsys.readouterr().err == "" and "<pre>&lt;noise&gt;</pre></details>" in shown[-1]


def test_an_interrupt_waits_for_a_step_that_must_not_be_cut():
    finished = False
    with pytest.raises(KeyboardInterrupt), deferring_interrupts():
        os.kill(os.getpid(), signal.SIGINT)
        finished = True
    assert finished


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
