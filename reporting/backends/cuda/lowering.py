"""Hands each method to AOTInductor, and sets how much that tunes and where it writes."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch
from executorch.exir.backend.compile_spec_schema import CompileSpec
from filelock import FileLock
from torch._higher_order_ops import triton_kernel_wrap
from torch._inductor import config
from torch._inductor.choices import InductorChoices
from torch._inductor.runtime.benchmarking import benchmarker
from torch._inductor.runtime.cache_dir_utils import cache_dir
from torch._inductor.virtualized import V
from torch.export import ExportedProgram

from reporting.backends.contract.modules import Signature
from reporting.backends.executorch.lowering import Lowering

# Each candidate costs a compilation. Inductor has some twenty a product, most made for far more rows than a clip has.
_CANDIDATES = 4
# Without tensor cores a deep tile spills: it compiles for many seconds, and can run thirty times slower.
_FP32_TILES = ((32, 64, 32), (64, 32, 32), (64, 64, 32), (32, 32, 16), (64, 64, 16))
_HALF_TILES = ((64, 64, 128), (64, 32, 128), (32, 32, 128), (64, 128, 128), (32, 64, 32), (64, 64, 32))


class CudaLowering(Lowering):
    device = "cuda"
    _tunes = True

    def compiling(self, folder: Path) -> AbstractContextManager[None]:
        return compiling(folder, own_kernels=self.recipe.is_tuned)

    def trace(self, method: str, signature: Signature) -> ExportedProgram:
        if fused := self.recipe.is_tuned or method == "preprocessor":
            from reporting.backends.cuda.fused import fuse

            signature = replace(signature, module=fuse(signature.module))
        # The backend stores the weights of all methods by name in one file, so no two may share a name.
        program = signature.trace(self.device, prefix=method)
        # The runtime has no cuBLAS, so a product that is left to the compiler must be tuned.
        self._tunes = not fused or any(node.target is torch.ops.aten.bmm.default for node in program.graph.nodes)
        return program

    def partitioners(self, method: str) -> list[Any]:
        from executorch.backends.cuda.cuda_backend import CudaBackend
        from executorch.backends.cuda.cuda_partitioner import CudaPartitioner

        tuning = CompileSpec("max_autotune", b"ON" if self._tunes else b"OFF")
        return [CudaPartitioner([CudaBackend.generate_method_name_compile_spec(method), tuning])]


def _preference(candidate: Any) -> int:
    tiles = _FP32_TILES if candidate.inputs.dtype().itemsize == 4 else _HALF_TILES
    settings = candidate.params.to_kwargs()
    tile = tuple(settings.get(f"BLOCK_{axis}") for axis in "MNK")
    return tiles.index(tile) if tile in tiles else len(tiles)


class BoundedTuning(InductorChoices):
    def _finalize_template_configs(self, *arguments: Any, **options: Any) -> list[Any]:
        return sorted(super()._finalize_template_configs(*arguments, **options), key=_preference)[:_CANDIDATES]


def _once_per_kernel(generate: Callable[..., Any]) -> Callable[..., Any]:
    """torch translates a Triton kernel anew at each use, only to learn what it writes: a minute for 24 layers."""
    known: dict[tuple[Any, ...], Any] = {}

    def remembered(kernel: Any, arguments: dict[str, Any], *rest: Any) -> Any:
        key = kernel.fn, *((name, value) for name, value in arguments.items() if isinstance(value, int))
        if key not in known:
            known[key] = generate(kernel, arguments, *rest)
        return known[key]

    return remembered


def _in_turn(benchmark: Callable[..., Any]) -> Callable[..., Any]:
    """Exports compile side by side, but two that timed their candidates at once would slow each other's."""
    lock = FileLock(Path(cache_dir(), "timing.lock"))

    def alone(*arguments: Any, **options: Any) -> Any:
        with lock:
            return benchmark(*arguments, **options)

    return alone


@contextmanager
def compiling(folder: Path, own_kernels: bool = False) -> Iterator[None]:
    # With no CPU kernels to compile, there is no need to try out the CPU's vector instructions.
    settings = {"cpp.vec_isa_ok": False}
    if own_kernels:
        settings |= {"pattern_matcher": False, "triton.autotune_pointwise": False}
        # Inductor names a kernel's file by its bytes, so two uses that compile alike would be linked twice.
        settings["triton.unique_user_kernel_names"] = True
    with (
        TemporaryDirectory(dir=folder) as private,
        # Left alone, Inductor names its output by the graph only, so two models' exports could swap their weights.
        config.patch(settings | {"aot_inductor.output_path": private}),
        V.set_choices_handler(BoundedTuning()),
        patch.object(triton_kernel_wrap, "generate_ttir", _once_per_kernel(triton_kernel_wrap.generate_ttir)),
        patch.object(benchmarker, "benchmark_gpu", _in_turn(benchmarker.benchmark_gpu)),
        # Below 68 multiprocessors Inductor leaves products to cuBLAS, which the runtime does not have.
        patch("torch._inductor.utils.is_big_gpu", return_value=True),
        # Older releases spend half a minute on a script that reproduces the graph, for a log that is not kept.
        patch("torch._dynamo.repro.after_aot.save_graph_repro"),
    ):
        yield
