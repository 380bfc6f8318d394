import shutil
import sys
from dataclasses import replace

import pytest
import yaml

import reporting
from reporting.analysis.overview import overview_of
from reporting.commands import stages
from reporting.commands.request import new_results
from reporting.config.load import load_params
from reporting.measure.bundle.layout import MEASURED
from reporting.parakeet.standins import STANDINS, write_standin
from reporting.system.children import capture
from reporting.system.progress import silent

ONCE = {"model": "tiny", "repeats": 1, "processes": 1, "warmup": 0, "threads": 1}


def measure(folder, variants, **overrides):
    params = load_params(None, ONCE | {"variants": variants} | overrides)
    results = new_results(params)
    stages.read_audio(params, results, silent)
    stages.export(params, results, silent)
    stages.measure(params, results, silent, folder / "logs")
    assert [variant.error for variant in results.variants] == [None] * len(variants)
    return overview_of(results).entries


def test_the_documented_ideas_are_simulated(documented, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ideas.py").write_text(documented["python"][0])
    (tmp_path / "six").mkdir()
    write_standin(replace(STANDINS["tiny"], layers=6), tmp_path / "six")
    # A model's folder counts as real weights, whose rounds would wait for the other tests to leave the CPU.
    # The reference comes last here, and must still be the first to transcribe.
    variants = yaml.safe_load(documented["yaml"][1])["variants"][::-1]
    rounded, dropped, reference = measure(tmp_path, variants, model="./six", limit=2, sampling_seconds=0)

    assert reference.is_reference and reference.divergence is None
    assert 0 < rounded.divergence.kl.value < dropped.divergence.kl.value
    assert rounded.divergence.steps == dropped.divergence.steps
    for entry in (rounded, dropped):
        assert entry.variant.simulated and entry.options.experiment and entry.measured
        assert entry.speed is None and entry.variant.size_bytes is None and entry.variant.simulation.size_bytes > 10**6


@pytest.mark.slow
def test_an_export_agrees_with_its_preview(tmp_path):
    def drop_the_last(model):
        del model.encoder.layers[-1]

    options = {"precision": "8da4w", "calibrated": True, "budget_mb": 1.65, "bits": {"joint": "float"}}
    variants = [options | {"backend": backend} for backend in ("torch", "xnnpack")]
    variants += [{"backend": backend, "precision": "fp32", "edit": drop_the_last} for backend in ("torch", "xnnpack")]
    _, preview, export, edited_preview, edited = measure(tmp_path, ["torch-fp32", *variants])
    assert export.divergence.kl.value == pytest.approx(preview.divergence.kl.value, rel=0.1)
    assert 0.8 < export.variant.size_bytes / preview.variant.simulation.size_bytes <= 1
    assert not any("Every layer was lowered" in note for note in export.variant.export.notes)
    assert edited.divergence.kl.value == pytest.approx(edited_preview.divergence.kl.value, rel=1e-3)
    assert not edited.is_fp32


@pytest.mark.slow
def test_stored_results_never_run_a_function(tmp_path):
    marker = tmp_path / "ran"
    edit = {"name": "edit", "source": f"open({str(marker)!r}, 'w').close()\ndef edit(model):\n    '<b>mine</b>'\n"}
    variants = ["torch-fp32", "xnnpack-fp32", {"backend": "torch", "precision": "fp32", "edit": edit}]
    reporting.pack("smoke", ONCE | {"limit": 1, "variants": variants}, out=tmp_path / "bundle")
    marker.unlink()
    shutil.copytree(tmp_path / "bundle", tmp_path / "away")
    assert capture([sys.executable, tmp_path / "away" / "measure.py"], 300).returncode == 0
    shutil.copy(tmp_path / "away" / MEASURED, tmp_path / "bundle")
    run = reporting.unpack(tmp_path / "bundle", tmp_path / "run")
    reporting.render(run.folder)
    reporting.merge([run.folder], tmp_path / "merged")

    assert run.exit_code == 0 and not marker.exists()
    assert "&lt;b&gt;mine&lt;/b&gt;" in run.report.read_text()
    assert all(entry.divergence.kl.value < 1e-6 for entry in overview_of(run.results).entries[1:])


@pytest.mark.slow
def test_a_preview_takes_the_mapping_that_would_export(tmp_path):
    def truncate(groups, low, high):
        scales = groups.abs().amax(-1, keepdim=True) / high
        return (groups / scales).trunc(), scales

    idea = {"backend": "xnnpack", "precision": "8da4w", "rounding": truncate}
    run = reporting.preview([idea, "xnnpack-8da4w", "xnnpack-fp32"], ["model=tiny", "limit=2"], tmp_path / "run")
    _, truncated, plain = overview_of(run.results).entries
    assert (truncated.label, plain.label, run.exit_code) == ("torch-8da4w-rounding=truncate", "torch-8da4w", 0)
    assert truncated.divergence.kl.value > plain.divergence.kl.value and "def truncate" in run.results.command
