import json
import os
import shutil
import sys
from pathlib import Path

import numpy
import pytest

from reporting.config.run import Params
from reporting.corpus.load import load_corpus
from reporting.export.cache import measured_files
from reporting.measure.bundle.layout import INDEX, MEASURED, Bundle, read_sealed, write_sealed
from reporting.measure.bundle.packing import pack_bundle, unpack_bundle
from reporting.system.children import capture
from reporting.system.errors import BadInput


def measure(bundle, *flags, python=(sys.executable,), **environment):
    return capture([*python, bundle / "measure.py", *flags], 300, cwd=bundle.parent, env=os.environ | environment)


def reseal(bundle, change):
    content = read_sealed(Bundle, bundle / INDEX)
    change(content)
    write_sealed(content, bundle / INDEX)


@pytest.fixture(scope="module")
def travelled(exported, tmp_path_factory):
    """Packed at home and measured in a copy elsewhere. Only the result came back."""
    home, away = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("away") / "a bundle"
    pack_bundle(*exported(["torch-fp32", "xnnpack-fp32"]), home)
    shutil.copytree(home, away)
    finished = measure(away)
    assert finished.returncode == 0, finished.stderr
    shutil.copy(away / MEASURED, home)
    return home


@pytest.fixture
def bundle(travelled, tmp_path):
    return Path(shutil.copytree(travelled, tmp_path / "bundle"))


def test_the_round_trip(travelled, measured):
    results = unpack_bundle(travelled)
    assert [(variant.status, variant.machine) for variant in results.variants] == [("ok", 0), ("ok", 1)]
    assert [variant.transcripts for variant in results.variants] == [each.transcripts for each in measured.variants]
    assert len(results.machines) == 2 and results.variants[1].export.methods
    (clip,) = results.clips
    assert Path(clip.path).is_relative_to(travelled) and load_corpus(Params(audio=clip.path))[0].sha256 == clip.sha256


def test_a_program_is_no_link_into_the_cache(travelled):
    assert [file.stat().st_nlink for file in travelled.glob("programs/*")] == [1]


def test_the_far_side_needs_only_numpy(bundle, binaries, script, tmp_path):
    (tmp_path / "site").mkdir()
    for part in Path(numpy.__file__).parents[1].glob("numpy*"):
        (tmp_path / "site" / part.name).symlink_to(part)
    bare = {"python": (sys.executable, "-S"), "PYTHONPATH": str(tmp_path / "site")}
    helper = script("helper", "echo no model >&2; exit 1")
    finished = measure(bundle, "--helper", helper, **bare)
    assert finished.returncode == 1 and "no model" in finished.stderr and "Traceback" not in finished.stderr
    assert unpack_bundle(bundle).variants[1].status == "failed"
    assert measure(bundle, python=(sys.executable, "-S", "-E")).returncode == 3


def test_a_missing_runtime_exits_3_and_comes_home(bundle):
    assert measure(bundle, "--library", "absent.so").returncode == 3
    results = unpack_bundle(bundle)
    assert results.failure.exit_code == 3 and "absent.so" in results.failure.message
    assert len(list(bundle.glob("measured-*.json"))) == 1


@pytest.mark.parametrize("pattern", ["programs/*.pte", "audio/*.wav", "reporting/measure/worker.py", INDEX])
def test_a_truncated_file_is_refused_on_both_sides(pattern, bundle):
    file = next(bundle.glob(pattern))
    file.write_bytes(file.read_bytes()[:-10])
    with pytest.raises(BadInput, match=file.name):
        unpack_bundle(bundle)
    finished = measure(bundle)
    assert finished.returncode == 2 and file.name in finished.stderr and not (bundle / MEASURED).exists()


def test_results_must_be_present_unchanged_and_this_bundles(bundle):
    original = (bundle / MEASURED).read_text()
    (bundle / MEASURED).write_text(original.replace('"cpu"', '"gpu"'))
    with pytest.raises(BadInput, match="has been changed"):
        unpack_bundle(bundle)
    (bundle / MEASURED).write_text(original)
    reseal(bundle, lambda content: setattr(content.plan, "repeats", 5))
    with pytest.raises(BadInput, match="another bundle"):
        unpack_bundle(bundle)
    (bundle / MEASURED).unlink()
    with pytest.raises(BadInput, match="has not been measured"):
        unpack_bundle(bundle)


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content.files.update({"../outside": ""}),
        lambda content: content.files.update({"link/outside": ""}),
        lambda content: setattr(content.plan, "tokenizer", __file__),
        lambda content: setattr(content.plan.jobs[0], "program", "programs/../../outside"),
    ],
)
def test_no_path_leads_outside(change, bundle):
    (bundle / "link").symlink_to(bundle.parent)
    reseal(bundle, change)
    with pytest.raises(BadInput, match="leads outside the bundle"):
        unpack_bundle(bundle)


def test_a_newer_bundle_or_none(bundle, tmp_path):
    (bundle / INDEX).write_text(json.dumps({"bundle_version": 99}))
    with pytest.raises(BadInput, match="Upgrade"):
        unpack_bundle(bundle)
    with pytest.raises(BadInput, match="is not a bundle"):
        unpack_bundle(tmp_path)


@pytest.mark.slow
def test_separate_weights_travel_and_torch_on_cuda_needs_its_model(travelled, exported, tmp_path):
    shutil.copy(next(travelled.glob("programs/*.pte")), tmp_path / "model.pte")
    (tmp_path / "model.ptd").write_bytes(b"weights")
    variants = [{"program": str(tmp_path / "model.pte")}, {"backend": "torch", "torch_device": "cuda"}]
    params, results = exported(variants)
    assert measured_files(results.variants[0]) == [tmp_path / "model.pte", tmp_path / "model.ptd"]
    pack_bundle(params, results, tmp_path / "bundle")
    (tmp_path / "model.ptd").write_bytes(b"others!")
    with pytest.raises(BadInput, match="not the one measured"):
        measured_files(results.variants[0])
    assert (tmp_path / "bundle/programs/1.ptd").read_bytes() == b"weights"
    assert "--model" in measure(tmp_path / "bundle").stderr
    assert "is not the file that" in measure(tmp_path / "bundle", "--model", tmp_path).stderr
