"""ONNX Runtime on the CPU, with a file for each method."""

from reporting.backends.contract.backend import Backend


class Onnx(Backend):
    name, title = "onnx", "ONNX Runtime"
    precisions = ("fp32", "int8")
    packages, export_packages = ("onnxruntime",), ("onnx", "onnxruntime")
    builder = ".export:build"
    files = ("encoder.onnx", "*.onnx", "*.onnx.data", "constants.json", "*.probe")
    app_engine = ".engine:open_engine"


BACKEND = Onnx()
