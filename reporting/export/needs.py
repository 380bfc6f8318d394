"""The disk and memory that an export will take, so that a run can refuse before it starts one."""

import math
from dataclasses import dataclass

from reporting.backends.contract.recipe import Recipe
from reporting.parakeet.config import Config
from reporting.parakeet.standins import tensor_shapes
from reporting.results.schema import Device

_INTERPRETER_BYTES, _GPU_CONTEXT_BYTES = 900_000_000, 1_500_000_000


@dataclass(frozen=True)
class Needs:
    disk_bytes: int
    memory_bytes: int
    gpu_bytes: int
    """If it is compiled on a GPU."""


def estimate(recipe: Recipe, config: Config) -> Needs:
    weights = sum(math.prod(shape) for _, shape in tensor_shapes(config))
    float_bytes = 2 if recipe.precision == "fp16" or recipe.force_fp16 else 4
    file = weights * float_bytes
    if recipe.weight_bits:
        narrowed = len(recipe.keep_float) / config.layers + 0.15 * (6 - len(recipe.quantize))
        file = int(weights * (recipe.weight_bits / 8 + 0.3) + file * min(narrowed, 1))
    # Stamping holds the file and one layer's lowering; lowering every layer holds several copies of the float model.
    working = file + weights * 2 if recipe.is_stamped else weights * 14
    if recipe.budget_mb:
        file = max(file, min(int(recipe.budget_mb * 1e6), weights * float_bytes))
        working += weights * 6  # The backward pass holds the whole float model, with its activations.
    if recipe.edit:
        working += weights * 4
    # The GPU holds the weights as they were read, as the kernels arrange them, and as the compiler copies them.
    return Needs(file, _INTERPRETER_BYTES + working, _GPU_CONTEXT_BYTES + 3 * file)


def gpu_memory_of(device: Device) -> float:
    return float(device.details["memory"].removesuffix(" GiB")) * 2**30
