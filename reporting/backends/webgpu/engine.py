"""The encoder on ONNX Runtime's WebGPU provider. Features and decoding stay on the CPU, where they are faster."""

from collections import Counter
from functools import cache
from importlib.metadata import version
from pathlib import Path

import onnxruntime_ep_webgpu

from reporting.backends.onnx.engine import OnnxEngine, session_options
from reporting.backends.onnx.runtime import onnxruntime
from reporting.system.errors import MissingRequirement

PACKAGE = "onnxruntime-ep-webgpu"
PROVIDER = "WebGpuExecutionProvider"
ANY_ADAPTER = "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"
"""Without it the provider is offered only where /sys shows a GPU, which containers may hide."""
# Sums in fp16 would lose most of what fp16 weights keep.
_SETTINGS = {"enableMatmulFp32Accumulation": "1"}
_ARITHMETIC = ("MatMul", "Gemm", "Conv", "Norm", "Softmax", "Gelu")


@cache
def _provider() -> onnxruntime.OrtEpDevice:
    onnxruntime.register_execution_provider_library("webgpu", onnxruntime_ep_webgpu.get_library_path())
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == PROVIDER]
    if not devices:
        raise MissingRequirement(
            f"WebGPU finds no GPU. If a container hides it, or to use a software renderer, set {ANY_ADAPTER}=1."
        )
    return devices[0]


class WebGpuEngine(OnnxEngine):
    def __init__(self, folder: Path, threads: int | None, adapter: int = 0) -> None:
        """WebGPU lists discrete GPUs first, then integrated ones, then software renderers."""
        self._settings = _SETTINGS | {"adapterIndex": str(adapter)}
        super().__init__(folder, threads)
        self.versions[PACKAGE] = version(PACKAGE)
        parts = self._sessions["encoder"].get_provider_graph_assignment_info()
        on_cpu = Counter(node.op_type for part in parts if part.ep_name != PROVIDER for node in part.get_nodes())
        if misplaced := [operator for operator in on_cpu if any(word in operator for word in _ARITHMETIC)]:
            raise MissingRequirement(f"WebGPU left the encoder's {', '.join(misplaced)} to the CPU on this device.")
        self.cpu_operators = {"encoder": dict(on_cpu)}

    def _open(self, file: Path) -> onnxruntime.InferenceSession:
        if file.stem != "encoder":
            return super()._open(file)
        options = session_options()
        # It would warn of each operator that it leaves to the CPU. They are counted instead.
        options.log_severity_level = 3
        options.add_provider_for_devices([_provider()], self._settings)
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        # By default a failure on the GPU is retried on the CPU, without a word.
        return onnxruntime.InferenceSession(file, options, enable_fallback=False)


def open_engine(program: Path, threads: int | None = None, library: Path | None = None) -> WebGpuEngine:
    return WebGpuEngine(program.parent, threads)
