"""The Triton kernels, at the real model's width, compile for GPUs that no test machine has."""

import json
import os
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest

from reporting.parakeet.standins import STANDINS, write_standin
from reporting.system.children import capture

# Apart from the other packages, since torch would load it for every export: pip install --target .venv/triton triton
TRITON = Path(sys.prefix, "triton")
SHARED_KIB = {75: 64, 89: 99, 90: 227}
KERNELS = {"_halve", "_linear", "_attend", "_convolve", "_layer_norm", "_decode"}


@pytest.mark.slow
@pytest.mark.skipif(not (TRITON.is_dir() or find_spec("triton")), reason="needs Triton")
def test_every_kernel_compiles_and_fits_each_gpus_shared_memory(tmp_path):
    write_standin(replace(STANDINS["random"], layers=1), tmp_path)
    script, targets = Path(__file__).with_name("compile_kernels.py"), ["fp16:75", "fp16:89", "fp32:90"]
    environment = os.environ | {"PYTHONPATH": str(TRITON), "TRITON_CACHE_DIR": str(tmp_path / "compiled")}
    finished = capture([sys.executable, script, tmp_path, *targets], 600, env=environment)
    assert finished.returncode == 0, finished.stderr
    compiled = json.loads(finished.stdout)
    for capability, kib in SHARED_KIB.items():
        assert {kernel for target, kernel, _ in compiled if target == capability} == KERNELS
        assert max(shared for target, _, shared in compiled if target == capability) <= kib * 1024
