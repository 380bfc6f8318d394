"""transformers' own Parakeet, run eagerly: the reference that exports are held against."""

from collections.abc import Mapping
from typing import Any

from reporting.backends.base import Backend
from reporting.backends.runtime import RuntimeChecker, RuntimePaths
from reporting.device.installed import has_cpu_torch
from reporting.errors import MissingRequirement


class Torch(Backend):
    name, title = "torch", "The eager reference"
    precisions = ("fp32", "fp16")
    options = ("torch_device",)
    packages = ("torch", "transformers")
    is_reference = True
    loader = ".engine:EagerLoader"

    def api_of(self, options: Mapping[str, Any]) -> str:
        return str(options.get("torch_device", "cpu"))

    def missing_extra(self, options: Mapping[str, Any]) -> str | None:
        return "torch-cuda" if self.api_of(options) != "cpu" and has_cpu_torch() else None

    def check_runtime(self, checker: RuntimeChecker, runtime: RuntimePaths, options: Mapping[str, Any]) -> str:
        if self.api_of(options) != "cpu":
            self.require_packages()
            checker.ask(None, f"{__name__}:require_gpu")
        return super().check_runtime(checker, runtime, options)


def require_gpu() -> None:
    import torch

    if not torch.cuda.is_available():
        raise MissingRequirement(
            f"torch {torch.__version__} cannot use this GPU. Install a CUDA build that fits the driver: "
            "https://pytorch.org/get-started/locally/"
        )


BACKEND = Torch()
