"""CUDA: each method compiled by AOTInductor, on the GPU that will run it."""

from typing import Any

from executorch.backends.cuda.cuda_backend import CudaBackend
from executorch.backends.cuda.cuda_partitioner import CudaPartitioner
from torch._inductor.choices import InductorChoices
from torch._inductor.virtualized import V

from reporting.export.recipe import Recipe

# Each candidate costs a compilation. Inductor has some twenty a product, most made for far more rows than a clip has.
_CANDIDATES = 4
_PREFERRED_TILES = ((64, 64, 128), (64, 32, 128), (32, 32, 128), (64, 128, 128), (32, 64, 32), (64, 64, 32))


def _preference(candidate: Any) -> int:
    settings = candidate.params.to_kwargs()
    tile = tuple(settings.get(f"BLOCK_{axis}") for axis in "MNK")
    return _PREFERRED_TILES.index(tile) if tile in _PREFERRED_TILES else len(_PREFERRED_TILES)


class BoundedTuning(InductorChoices):
    def _finalize_template_configs(self, *arguments: Any, **options: Any) -> list[Any]:
        return sorted(super()._finalize_template_configs(*arguments, **options), key=_preference)[:_CANDIDATES]


def partitioners(recipe: Recipe, method: str) -> list[Any]:
    V.set_choices_handler(BoundedTuning())
    return [CudaPartitioner([CudaBackend.generate_method_name_compile_spec(method)])]
