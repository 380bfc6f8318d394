"""ggml, as transcribe.cpp runs Parakeet, on the CPU or through Vulkan."""

from reporting.backends.contract.backend import Backend
from reporting.backends.contract.options import Option
from reporting.results.schema import VariantResult
from reporting.system.errors import MissingRequirement

PROGRAM = "model.gguf"
_OPTIONS = {
    "ggml_device": Option(meaning="Where a `ggml` variant runs.", values=("cpu", "vulkan"), word="{}", is_api=True)
}


class Ggml(Backend):
    name, title = "ggml", "ggml (transcribe.cpp)"
    precisions = ("fp32", "fp16", "q8", "q4")
    options = _OPTIONS
    packages, export_packages = ("transcribe-cpp",), ("gguf",)
    builder = ".export:build"
    files = (PROGRAM,)
    loader = ".loader:GgmlLoader"
    app_engine = ".engine:open_engine"

    def check(self, variant: VariantResult, max_seconds: float) -> list[str]:
        device = variant.device
        if device is None or device.api == "cpu":
            return []
        if device.kind != "gpu":
            raise MissingRequirement(f"ggml gives wrong results on a software renderer, and {device.name} is one.")
        # Importing ggml maps the driver, so only its own word shows where it computed.
        if (named := variant.runtime.get("device", device.name)) != device.name:
            raise MissingRequirement(f"Device setup chose {device.name}, but ggml ran on {named}.")
        return []


BACKEND = Ggml()
