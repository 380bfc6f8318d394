"""The compiler behind CUDA exports: how much it tunes, and where it writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from torch._inductor import config
from torch._inductor.choices import InductorChoices
from torch._inductor.virtualized import V

# Each candidate costs a compilation. Inductor has some twenty a product, most made for far more rows than a clip has.
_CANDIDATES = 4
# Without tensor cores a deep tile spills: it compiles for many seconds, and can run thirty times slower.
_FP32_TILES = ((32, 64, 32), (64, 32, 32), (64, 64, 32), (32, 32, 16), (64, 64, 16))
_HALF_TILES = ((64, 64, 128), (64, 32, 128), (32, 32, 128), (64, 128, 128), (32, 64, 32), (64, 64, 32))


def _preference(candidate: Any) -> int:
    tiles = _FP32_TILES if candidate.inputs.dtype().itemsize == 4 else _HALF_TILES
    settings = candidate.params.to_kwargs()
    tile = tuple(settings.get(f"BLOCK_{axis}") for axis in "MNK")
    return tiles.index(tile) if tile in tiles else len(tiles)


class BoundedTuning(InductorChoices):
    def _finalize_template_configs(self, *arguments: Any, **options: Any) -> list[Any]:
        return sorted(super()._finalize_template_configs(*arguments, **options), key=_preference)[:_CANDIDATES]


@contextmanager
def compiling(folder: Path) -> Iterator[None]:
    """Left alone, Inductor names its output by the graph only, so two models' exports could swap their weights."""
    with (
        TemporaryDirectory(dir=folder) as private,
        config.patch({"aot_inductor.output_path": private}),
        V.set_choices_handler(BoundedTuning()),
    ):
        yield
