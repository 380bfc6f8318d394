"""The encoder on ONNX Runtime's WebGPU provider. Features and decoding stay on the CPU, where they are faster."""

import os
from functools import cache
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import onnxruntime_ep_webgpu
from numpy.typing import NDArray

from reporting.backends.devices.vulkan.drivers import INDEX_BY_TYPE
from reporting.backends.onnx.engine import OnnxEngine, session_options
from reporting.backends.onnx.runtime import onnxruntime
from reporting.backends.webgpu.buckets import HOPS_PER_FRAME, pad_to_bucket, position_inputs

PACKAGE = "onnxruntime-ep-webgpu"
PROVIDER = "WebGpuExecutionProvider"


@cache
def _provider() -> onnxruntime.OrtEpDevice:
    # Otherwise it is offered only where /sys shows a GPU, which containers may hide. The device is already chosen.
    os.environ["ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"] = "1"
    onnxruntime.register_execution_provider_library("webgpu", onnxruntime_ep_webgpu.get_library_path())
    return next(device for device in onnxruntime.get_ep_devices() if device.ep_name == PROVIDER)


class _Recording:
    """The encoder's commands for one padded length. The first run records them, and later runs replay them."""

    def __init__(self, session: onnxruntime.InferenceSession, hops: NDArray[np.float32]) -> None:
        self._session, self._binding, self._options = session, session.io_binding(), onnxruntime.RunOptions()
        frames, (output,) = hops.shape[2] // HOPS_PER_FRAME, session.get_outputs()
        self._options.add_run_config_entry("gpu_graph_id", str(frames))
        inputs = {"hops": hops, **position_inputs(frames)}
        self._inputs = {name: self._upload(array) for name, array in inputs.items()}
        for name, value in self._inputs.items():
            self._binding.bind_ortvalue_input(name, value)
        self._binding.bind_ortvalue_output(
            output.name, self._upload(np.zeros((1, frames, output.shape[2]), np.float32))
        )

    def run(self, hops: NDArray[np.float32]) -> NDArray[Any]:
        self._inputs["hops"].update_inplace(hops)
        self._session.run_with_iobinding(self._binding, self._options)
        frames: NDArray[Any] = self._binding.copy_outputs_to_cpu()[0]
        return frames

    def _upload(self, array: NDArray[Any]) -> onnxruntime.OrtValue:
        value = self._session.create_ortvalue_from_shape_and_type(array.shape, array.dtype.type, "webgpu")
        value.update_inplace(array)
        return value


class WebGpuEngine(OnnxEngine):
    def __init__(self, folder: Path, threads: int | None) -> None:
        super().__init__(folder, threads)
        self.versions[PACKAGE] = version(PACKAGE)
        self._recordings: dict[tuple[int, ...], _Recording] = {}

    def encode(self, features: Any) -> NDArray[Any]:
        start = perf_counter()
        hops, frames = pad_to_bucket(features[0])
        if hops.shape not in self._recordings:
            self._recordings[hops.shape] = _Recording(self._sessions["encoder"], hops)
        encoded = self._recordings[hops.shape].run(hops)[:, :frames]
        self.busy_s += perf_counter() - start
        return encoded

    def _open(self, file: Path) -> onnxruntime.InferenceSession:
        if file.stem != "encoder":
            return super()._open(file)
        options = session_options()
        settings = {"enableGraphCapture": "1", "adapterIndex": os.environ[INDEX_BY_TYPE]}
        options.add_provider_for_devices([_provider()], settings)
        # By default the CPU takes an operator that the GPU lacks, and a run that fails there, without a word.
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        return onnxruntime.InferenceSession(file, options, enable_fallback=False)


def open_engine(program: Path, threads: int | None = None, library: Path | None = None) -> WebGpuEngine:
    return WebGpuEngine(program.parent, threads)
