import os
import sys

import pytest

from reporting.backends.contract.runtime import missing_packages
from reporting.backends.devices.survey import Survey
from reporting.measure.bundle.packing import pack_bundle, unpack_bundle
from reporting.system.children import capture
from reporting.system.errors import MissingRequirement


@pytest.mark.slow
@pytest.mark.skipif(bool(missing_packages(["onnxruntime-ep-webgpu", "transcribe-cpp"])), reason="needs webgpu and ggml")
def test_other_runtimes_travel_in_a_bundle_and_say_what_ran(exported, tmp_path, tmp_path_factory):
    try:
        Survey(tmp_path_factory.mktemp("survey"), "software").target("vulkan")
    except MissingRequirement:
        pytest.skip("needs a software Vulkan device")
    pack_bundle(*exported(["torch-fp32", "webgpu-fp32", "ggml-fp32", "onnx-int8"], device="software"), tmp_path)
    finished = capture([sys.executable, tmp_path / "measure.py"], 300, env=os.environ)
    assert finished.returncode == 0, finished.stderr
    reference, webgpu, ggml, onnx = unpack_bundle(tmp_path).variants
    assert all(reference.transcripts.values()) and webgpu.transcripts == ggml.transcripts == reference.transcripts
    assert (webgpu.device.kind, ggml.device.kind) == ("software", "cpu") and webgpu.device.evidence
    on_cpu = {method.name for method in webgpu.export.methods if method.cpu_operators}
    assert on_cpu == {"preprocessor", "decoder_step", "joint"}
    assert webgpu.outputs_checked and not ggml.outputs_checked
    assert onnx.status == "ok" and "session.x64quantprecision" in onnx.runtime
