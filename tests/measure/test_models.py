"""Two models in one run."""

import sys

import pytest

from reporting.analysis.decision import decide
from reporting.measure.bundle.layout import open_bundle
from reporting.measure.bundle.packing import pack_bundle, unpack_bundle
from reporting.measure.stage import measure_variants
from reporting.parakeet.source import resolve_model
from reporting.present.judge import judge
from reporting.system.children import capture
from reporting.system.progress import silent

BOTH = ["tiny", "tiny-ctc"]


@pytest.mark.slow
def test_each_variant_answers_to_its_own_models_reference_through_a_bundle(exported, tmp_path):
    params, results = exported(["torch-fp32", "xnnpack-fp32"], model=BOTH)
    pack_bundle(params, results, tmp_path / "bundle")
    finished = capture([sys.executable, tmp_path / "bundle/measure.py"], 300)
    assert finished.returncode == 0, finished.stderr
    results = judge(unpack_bundle(tmp_path / "bundle"))
    tdt_reference, tdt, ctc_reference, ctc = results.variants
    assert [variant.model and variant.model.name for variant in results.variants] == [None, None, *BOTH[1:] * 2]
    assert tdt.transcripts == tdt_reference.transcripts != ctc.transcripts == ctc_reference.transcripts
    assert [job.tokenizer is None for job in open_bundle(tmp_path / "bundle").plan.jobs] == [True, False]
    assert all(ctc.transcripts.values()) and ctc.checks and decide(results).exit_code() == 0


def test_the_runs_model_is_not_fetched_if_no_variant_uses_it(exported):
    _, results = exported([{"backend": "torch", "model": "tiny-ctc"}], model="acme/never-fetched")
    assert (results.model.name, results.variants[0].model) == ("tiny-ctc", None)


@pytest.mark.slow
def test_upstreams_binaries_refuse_ctc(exported, binaries, tmp_path):
    params, results = exported(["xnnpack-fp32"], model="tiny-ctc", runtime=binaries)
    measure_variants(params, results, silent, tmp_path)
    assert "Upstream's binaries run only Parakeet TDT" in results.variants[0].error


def test_a_bundle_finds_each_eager_variants_model_among_those_named(exported, tmp_path):
    pack_bundle(*exported([{"backend": "torch", "torch_device": "cuda", "optional": True}], model=BOTH), tmp_path)
    flags = [f"--model={resolve_model(name).folder}" for name in reversed(BOTH)]
    one, both = (capture([sys.executable, tmp_path / "measure.py", *given], 300) for given in (flags[:1], flags))
    assert one.returncode == 2 and "torch-fp32-cuda was packed with" in one.stderr
    assert both.returncode == 0, both.stderr
