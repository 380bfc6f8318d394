import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from reporting.backends.devices.survey import Survey
from reporting.backends.devices.vulkan.drivers import INDEX_BY_TYPE, Manifest
from reporting.backends.webgpu import BACKEND
from reporting.backends.webgpu.buckets import pad_to_bucket
from reporting.results.schema import Device, VariantResult
from reporting.system.children import capture
from reporting.system.errors import MissingRequirement

# A process keeps the first driver that it opens.
INFER = """
import pickle, sys
from pathlib import Path
from reporting.backends.contract.job import Job
from reporting.backends.contract.job import loader_for
from reporting.parakeet.inference import infer
file = Path(sys.argv[1])
engine = loader_for(Job(name="webgpu", backend="webgpu", precision="", program=sys.argv[2])).load(1)
inferences = [infer(engine, clip) for clip in pickle.loads(file.read_bytes())]
file.write_bytes(pickle.dumps(inferences))
"""


def accepts(device, precision):
    try:
        BACKEND.check(VariantResult(name="webgpu", backend="webgpu", precision=precision, device=device), 35)
    except MissingRequirement:
        return False
    return True


@pytest.fixture(scope="module")
def renderers(tmp_path_factory):
    try:
        return Survey(tmp_path_factory.mktemp("survey"), "software").devices("vulkan").candidates(None)
    except MissingRequirement:
        return []


@pytest.fixture
def run(renderers, build, tmp_path):
    def infer(precision, model, clips):
        target = next((target for target in renderers if accepts(target.device, precision)), None)
        if target is None:
            # CI installs SwiftShader, so there a skip would hide that no shader ran.
            assert precision == "fp16" or not Path("/usr/lib/chromium/vk_swiftshader_icd.json").exists()
            pytest.skip(f"needs a software renderer that runs WebGPU in {precision}")
        (file := tmp_path / "clips").write_bytes(pickle.dumps(clips))
        command = [sys.executable, "-c", INFER, file, build("webgpu", precision, model)[0]]
        finished = capture(command, 300, env=os.environ | target.environment, cwd=Path(__file__).parents[2])
        assert finished.returncode == 0, finished.stderr
        return pickle.loads(file.read_bytes())

    return infer


@pytest.mark.slow
@pytest.mark.parametrize(("model", "first"), [("tiny", 0), ("tiny-ctc", 4)])
def test_shaders_give_the_references_frames_and_tokens_as_lengths_change(model, first, run, clips, reference, distance):
    """All but one are padded to the same length, so a replay that kept an earlier clip's values would show."""
    inferences = run("fp32", model, clips[first:])
    for found, wanted in zip(inferences, reference(model)[first:], strict=True):
        assert distance(found.encoded, wanted) < 1e-4 and found.tokens == wanted.tokens


@pytest.mark.slow
@pytest.mark.parametrize(("precision", "limit"), [("fp16", 0.01), ("4w", 0.25)])
def test_smaller_precisions_stay_near_the_reference(precision, limit, run, clips, reference, distance):
    (found,) = run(precision, "tiny", clips[3:4])
    assert 1e-4 < distance(found.encoded, reference("tiny")[3]) < limit


def test_a_device_is_refused_for_what_the_precision_needs():
    def device(*features):
        return Device(name="A", kind="gpu", api="vulkan", features=dict.fromkeys(features, True))

    assert accepts(device("dynamic_indexing"), "4w") and not accepts(device("dynamic_indexing"), "fp16")
    assert accepts(device("dynamic_indexing", "float16", "storage_16bit"), "fp16")
    assert not accepts(device("float16", "storage_16bit"), "fp32")


def test_the_chosen_gpu_is_found_among_webgpus_sorted_adapters():
    types = ("integrated GPU", "discrete GPU", "discrete GPU")
    devices = [Device(name="A", kind="gpu", api="vulkan", details={"type": each}) for each in types]
    pins = [Manifest(path=Path("icd.json"), label="").pinned_to(devices, index) for index in range(3)]
    assert [pin[INDEX_BY_TYPE] for pin in pins] == ["2", "0", "1"]


def test_the_longest_clip_still_has_positions_once_it_is_padded(build):
    program, _ = build("webgpu", "fp32", "tiny-ctc")
    import onnx

    graph = onnx.load(program, load_external_data=False).graph
    name = next(node.input[0] for node in graph.node if node.op_type == "Gather")
    rows = next(tensor.dims[1] for tensor in graph.initializer if tensor.name == name)
    hops, frames = pad_to_bucket(np.ones((1, 80, 3500), np.float32))
    assert frames == 438 and hops[0, 0, :, -1].sum() == 3500 and rows >= 2 * hops.shape[2] // 8
