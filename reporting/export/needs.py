"""The disk and memory that an export will take, so that a run can refuse before it starts one."""

import math
from dataclasses import dataclass

from reporting.backends.contract.recipe import Recipe
from reporting.parakeet.config import Config
from reporting.parakeet.standins import tensor_shapes

_INTERPRETER_BYTES = 900_000_000


@dataclass(frozen=True)
class Needs:
    disk_bytes: int
    memory_bytes: int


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
    # An edit holds the whole float model, and so does a budget's backward pass, with its activations.
    working += weights * 4 * bool(recipe.edit) + weights * 6 * bool(recipe.budget_mb)
    return Needs(file, _INTERPRETER_BYTES + working)
