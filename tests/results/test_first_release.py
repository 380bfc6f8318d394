"""What release 0.1.0 wrote still works.

That release's own code made the fixture. To keep it small, the bundle's code, program and tokenizer were then left
out, and the bundle was sealed again by the same code.
"""

import json
from pathlib import Path

import pytest

import reporting
from reporting.config.load import load_params
from reporting.measure.bundle.packing import unpack_bundle

FIXTURE = Path(__file__).parents[1] / "fixtures" / "release-0.1.0"


@pytest.mark.parametrize(("file", "names"), json.loads((FIXTURE / "variants.json").read_bytes()).items())
def test_its_parameter_files_give_the_same_variants(file, names):
    assert [variant.name for variant in load_params(FIXTURE / "params" / file).variants] == names


def test_its_measured_bundle_unpacks_whole():
    [stored] = json.loads((FIXTURE / "bundle/measured.json").read_bytes())["content"]["variants"]
    [variant] = unpack_bundle(FIXTURE / "bundle").variants
    assert (variant.status, variant.transcripts) == ("ok", stored["transcripts"])
    assert [timing.encoder_s for timing in variant.timings] == [timing["encoder_s"] for timing in stored["timings"]]


@pytest.mark.slow
def test_its_notebooks_report_on_its_bundle_and_make_a_run(tmp_path):
    notebooks = FIXTURE / "notebooks"
    unpacked = reporting.unpack(FIXTURE / "bundle", tmp_path / "unpacked", notebooks=notebooks)
    assert unpacked.exit_code == 0 and "xnnpack-fp32" in unpacked.report.read_text(encoding="utf-8")
    once = {"variants": ["torch-fp32"], "limit": 1, "repeats": 1, "processes": 1}
    run = reporting.run(FIXTURE / "params/smoke.yaml", once, tmp_path / "run", notebooks=notebooks)
    assert run.exit_code == 0 and all(run.results.variants[0].transcripts.values())
