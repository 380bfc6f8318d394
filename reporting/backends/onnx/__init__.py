"""ONNX Runtime on the CPU: the rival, with a file for each method."""

from reporting.backends.contract.backend import Backend

CONSTANTS = "constants.json"
PROVIDER = "CPUExecutionProvider"


class Onnx(Backend):
    name, title = "onnx", "ONNX Runtime"
    precisions = ("fp32", "int8")
    packages, export_packages, extra = ("onnxruntime",), ("onnx", "onnxruntime"), "onnx"
    loader = ".engine:OnnxLoader"
    builder = ".export:build"
    modules = ".export:OnnxModules"
    files = ("encoder.onnx", "*.onnx", "*.onnx.data", CONSTANTS)

    @property
    def environment(self) -> dict[str, str]:
        """The published builds send usage data, unless this is set before they are imported."""
        return {"ORT_DISABLE_TELEMETRY": "1"}


BACKEND = Onnx()
