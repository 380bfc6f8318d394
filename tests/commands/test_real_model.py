"""The published model, through the command: one run, which every test here reads."""

import subprocess
import sys

import pytest

import reporting
from reporting.notebook.reading import STAGE_NOTEBOOKS
from tests.notebook.files import shown_in

pytestmark = pytest.mark.slow
WORDS = "he was not an ill"


@pytest.fixture(scope="module")
def run(command, tmp_path_factory):
    root = tmp_path_factory.mktemp("real")
    settings = ["variants=[torch-fp32, xnnpack-8da4w]", "repeats=1", "processes=1", "warmup=0", "contest=false"]
    done = command("run", "quick", *(f"-p{setting}" for setting in settings), "--out", "out", cwd=root)
    assert done.returncode == 0, done.stderr
    return reporting.load(root / "out")


def test_the_real_model_says_the_samples_words(run):
    assert run.results.model.weights == "real"
    for variant in run.results.variants:
        assert WORDS in variant.transcripts["austen-0880"].lower()
        assert len(variant.transcripts) == 5 and variant.wer < 0.06


def test_five_clips_give_a_provisional_pick_and_the_command_that_settles_it(run):
    assert (run.pick.variant, run.pick.grade) == ("xnnpack-8da4w", "provisional")
    assert "parakeet-report run decide" in (run.folder / "summary.md").read_text()


def test_the_notebooks_show_the_real_models_stages(run):
    setup, export, measuring, compare = (shown_in(run.folder / "notebooks" / name) for name in STAGE_NOTEBOOKS)
    assert "The timed clip" in setup and "What torch-fp32 decoded" in measuring and WORDS in measuring.lower()
    assert all(text in export for text in ("4-bit rounding", "Size by part", "<b>XnnpackBackend</b>"))
    assert "provisional" in compare and "<iframe" in compare


def test_the_pick_ships_as_an_app_that_says_the_words(run, command, tmp_path):
    shipped = command("ship", run.folder, "--out", "app", cwd=tmp_path)
    assert shipped.returncode == 0, shipped.stderr
    assert "provisional" in (tmp_path / "app" / "README.md").read_text()
    clip = next(clip for clip in run.results.clips if clip.id == "austen-0880")
    heard = subprocess.check_output([sys.executable, "transcribe.py", clip.path], cwd=tmp_path / "app", text=True)
    assert WORDS in heard.lower()
