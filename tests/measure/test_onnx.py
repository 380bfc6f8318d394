import os
import sys

import numpy as np
import pytest

from reporting.backends.onnx import BACKEND
from reporting.measure.bundle.packing import pack_bundle, unpack_bundle
from reporting.system.errors import MissingRequirement
from reporting.system.spawning import capture


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(BACKEND, "packages", ("no_such_runtime",))
    with pytest.raises(MissingRequirement, match=r"pip install 'parakeet-report\[onnx\]'"):
        BACKEND.require_packages()


@pytest.mark.skipif(bool(BACKEND.missing_packages(exporting=True)), reason="needs the extra onnx")
def test_int8_products_do_not_saturate(monkeypatch):
    for name, value in BACKEND.environment.items():
        monkeypatch.setenv(name, value)
    import onnx.parser
    import onnxruntime

    from reporting.backends.onnx.engine import session_options

    model = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["" : 17]>
        product (uint8[1, 2] x) => (int32[1, 1] y) <int8[2, 1] w = {127, 127}> { y = MatMulInteger(x, w) }"""
    )
    session = onnxruntime.InferenceSession(model.SerializeToString(), session_options())
    assert session.run(None, {"x": np.full((1, 2), 255, np.uint8)})[0].item() == 2 * 255 * 127


@pytest.mark.slow
@pytest.mark.skipif(bool(BACKEND.missing_packages(exporting=True)), reason="needs the extra onnx")
@pytest.mark.parametrize("model", ["tiny", "tiny-ctc"])
def test_fp32_gives_the_references_words_and_its_files_travel_in_a_bundle(model, exported, tmp_path):
    pack_bundle(*exported(["torch-fp32", "onnx-fp32", "onnx-int8"], model=model), tmp_path)
    finished = capture([sys.executable, tmp_path / "measure.py"], 300, env=os.environ)
    assert finished.returncode == 0, finished.stderr
    reference, full, quantized = unpack_bundle(tmp_path).variants
    assert all(reference.transcripts.values()) and full.transcripts == reference.transcripts
    assert quantized.status == "ok" and "onnxruntime" in quantized.runtime
    assert full.export.quantized_share == 0 and quantized.export.quantized_share > 0.3
    assert quantized.size_bytes < full.size_bytes
