"""ONNX Runtime's WebGPU provider, which reaches any vendor's GPU through Vulkan from pip alone."""

from reporting.backends.contract.backend import Backend
from reporting.backends.contract.options import QUANTIZATION
from reporting.backends.onnx import Onnx
from reporting.results.schema import VariantResult
from reporting.system.errors import MissingRequirement

_OPTIONS = {key: QUANTIZATION[key] for key in ("group_size", "keep_float")}
_NEEDED = {"dynamic_indexing": "dynamic indexing of arrays in shaders"}
_NEEDED_FOR_FP16 = {"float16": "float16 arithmetic", "storage_16bit": "16-bit storage"}
_RENDERERS = (
    "SwiftShader runs fp32 and 4w: on Debian, apt install chromium-common. "
    "A recent lavapipe, such as conda-forge's mesa-lavapipe, also runs fp16."
)


class WebGpu(Backend):
    name, title = "webgpu", "ONNX Runtime WebGPU"
    precisions = ("fp32", "fp16", "4w")
    options = _OPTIONS
    api = "vulkan"
    packages, export_packages = ("onnxruntime", "onnxruntime-ep-webgpu"), ("onnx",)
    builder = ".export:build"
    files = Onnx.files
    app_engine = ".engine:open_engine"

    def check(self, variant: VariantResult, max_seconds: float) -> list[str]:
        device, needed = variant.device, _NEEDED | (_NEEDED_FOR_FP16 if variant.precision == "fp16" else {})
        if device and (lacking := " and ".join(name for key, name in needed.items() if not device.features.get(key))):
            advice = _RENDERERS if device.kind == "software" else "A newer driver may have that."
            raise MissingRequirement(f"{variant.name} needs {lacking}, which {device.name} lacks. {advice}")
        return []


BACKEND = WebGpu()
