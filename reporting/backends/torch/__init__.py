"""Eager PyTorch: transformers' own Parakeet, which is the reference, and simulations of exports."""

from typing import TYPE_CHECKING

from reporting.backends.contract.backend import Backend
from reporting.backends.contract.options import GRAPH, MIXED_WIDTHS, OWN_ROUNDING, QUANTIZATION, QUANTIZED, Option
from reporting.backends.contract.runtime import RuntimeChecker, RuntimePaths
from reporting.system.errors import MissingRequirement

if TYPE_CHECKING:
    from reporting.backends.contract.job import Job, Loader

_OWN_OPTIONS = {
    "torch_device": Option(meaning="Where a `torch` variant runs.", values=("cpu", "cuda"), word="{}", is_api=True),
    # In a float precision the graph is transformers' own.
    **dict.fromkeys(("embedding", "graph"), Option(only=(QUANTIZED,))),
}


class Torch(Backend):
    name, title = "torch", "The eager reference"
    precisions = ("fp32", "fp16", "8da4w", "8da8w", "4w")
    options = GRAPH | QUANTIZATION | OWN_ROUNDING | MIXED_WIDTHS | _OWN_OPTIONS
    packages = ("torch", "transformers")
    loader = ".:open_loader"

    def check_runtime(self, checker: RuntimeChecker, runtime: RuntimePaths, api: str) -> str:
        packages = super().check_runtime(checker, runtime, api)
        if api != "cpu":
            checker.ask(None, f"{__name__}:require_gpu")
        return packages


def open_loader(job: "Job") -> "Loader":
    if job.recipe:
        from reporting.backends.torch.simulation import SimulationLoader

        return SimulationLoader(job)
    from reporting.backends.torch.engine import EagerLoader

    return EagerLoader(job)


def require_gpu() -> None:
    import torch

    if not torch.cuda.is_available():
        raise MissingRequirement(
            f"torch {torch.__version__} cannot use this GPU. Install a CUDA build that fits the driver: "
            "https://pytorch.org/get-started/locally/"
        )


BACKEND = Torch()
