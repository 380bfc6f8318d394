import json
import subprocess
import sys
from copy import deepcopy

import numpy as np
import pytest
from scipy.io import wavfile

import reporting
from reporting.analysis.overview import overview_of
from reporting.analysis.verdict import verdict_on
from reporting.commands.runs.run_folder import new_results
from reporting.commands.shipping import transcribe
from reporting.commands.shipping.choice import choose
from reporting.config.load import load_params
from reporting.export.stage import export_variants
from reporting.results.store import save_results
from reporting.system.progress import silent
from tests.synthetic import corrupt, make_results

ALONE = """
import runpy, sys
sys.modules.update(reporting=None, transformers=None)
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def chosen(results, name=None):
    return choose(overview_of(results), name).label


@pytest.mark.parametrize(
    ("limits", "name"),
    [({}, "xnnpack-fp16"), ({"max_size_mb": 500}, "xnnpack-8da4w"), ({"max_memory_mb": 500}, "xnnpack-8da4w")],
)
def test_the_default_is_the_recommendation_which_honours_limits(limits, name):
    results = make_results({"torch-fp32": 2, "xnnpack-fp16": 0.2, "xnnpack-8da4w": 0.3}, clips=40)
    results.params |= limits
    assert chosen(results) == name
    assert f"{name} (" in verdict_on(results).shipping


def test_without_a_recommendation_only_a_sole_passing_export_is_the_default():
    results = make_results()
    with pytest.raises(reporting.BadInput, match="Choose with --variant: xnnpack-fp32 and xnnpack-8da4w"):
        chosen(results)
    results.params["max_size_mb"] = 500
    assert chosen(results) == "xnnpack-8da4w"
    results.params["max_size_mb"] = 5
    with pytest.raises(reporting.BadInput, match="no export that passed"):
        chosen(results)


@pytest.mark.parametrize(
    ("name", "said"),
    [("xnnpack-8da4w", "it failed. WER is"), ("torch-fp32", "no exported file"), ("xnnpack-fp23", "Did you mean")],
)
def test_what_cannot_be_shipped_is_refused_with_the_cause(name, said):
    results = make_results()
    corrupt(results.variants[2], 0.3)
    with pytest.raises(reporting.BadInput, match=said):
        chosen(results, name)


@pytest.mark.parametrize(("kind", "full_scale"), [("<i2", 2**15), ("<i4", 2**31), ("<f4", 1)])
def test_a_wav_of_any_width_gives_the_same_samples_and_another_rate_is_refused(tmp_path, kind, full_scale):
    wavfile.write(file := tmp_path / "a.wav", 16_000, (np.array([[0.5, 0.5], [-0.5, 0]]) * full_scale).astype(kind))
    assert list(transcribe.read_wav(file, 16_000)) == [0.5, -0.25]
    with pytest.raises(SystemExit, match="ffmpeg"):
        transcribe.read_wav(file, 8_000)


@pytest.fixture(params=["tiny", pytest.param("tiny-ctc", marks=pytest.mark.slow)])
def exported_run(request, tmp_path):
    """A real export, with made-up measurements."""
    params = load_params(None, {"model": request.param, "variants": ["xnnpack-fp32"]})
    real, results = new_results(params), make_results({"xnnpack-fp32": 1}, weights="tiny")
    export_variants(params, real, silent)
    results.model, results.variants[0].export = real.model, real.variants[0].export
    save_results(results, tmp_path / "results.json")
    return results


def test_a_shipped_folder_gives_the_words_of_transcribe_without_this_package(exported_run, sample_speech, tmp_path):
    folder = reporting.ship(tmp_path, out=tmp_path / "app")
    assert subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=folder).returncode == 0
    assert json.loads((folder / "tokenizer.json").read_bytes())["normalizer"] is None
    assert "Tiny stand-in model" in (folder / "README.md").read_text()
    wavfile.write(wav := tmp_path / "clip.wav", 16_000, sample_speech[1][1])
    done = subprocess.run([sys.executable, "-c", ALONE, folder / "transcribe.py", wav], capture_output=True, text=True)
    (words,) = reporting.transcribe(wav, "xnnpack-fp32", {"model": exported_run.model.name})
    assert words and done.stdout == f"{words}\n", done.stderr


def test_only_the_measured_bytes_are_shipped_and_an_earlier_folder_survives_a_refusal(exported_run, tmp_path):
    folder = reporting.ship(tmp_path, out=tmp_path / "app")
    for spoil, said in ((dict(key="pruned"), "no longer whole"), (dict(sha256="0"), "not the file")):  # noqa: C408
        results = deepcopy(exported_run)
        vars(results.variants[0].export).update(spoil)
        save_results(results, tmp_path / "results.json")
        with pytest.raises(reporting.BadInput, match=said):
            reporting.ship(tmp_path, out=folder)
        assert (folder / "model.pte").is_file()
