"""Eager PyTorch: transformers' own Parakeet, which is the reference, and simulations of exports."""

from collections.abc import Mapping
from typing import Any

from reporting.backends.contract.backend import Backend
from reporting.backends.contract.runtime import RuntimeChecker, RuntimePaths
from reporting.backends.executorch.delegate import OWN_ROUNDING, QUANTIZATION
from reporting.system.errors import MissingRequirement
from reporting.system.installed import has_cpu_torch


class Torch(Backend):
    name, title = "torch", "The eager reference"
    precisions = ("fp32", "fp16", "8da4w", "8da8w", "4w")
    options = ("torch_device", *QUANTIZATION, *OWN_ROUNDING, "budget_mb", "embedding", "graph", "edit")
    packages = ("torch", "transformers")
    is_reference = True
    group_sizes = (*Backend.group_sizes, 0)
    loader = ".engine:EagerLoader"
    simulator = ".simulation:SimulationLoader"
    modules = ".simulation:SimulatedModules"

    def simulates(self, options: Mapping[str, Any]) -> bool:
        return options.get("precision", "fp32") not in ("fp32", "fp16") or bool(options.get("edit"))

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
