"""CUDA: each method compiled by AOTInductor, on the GPU that will run it."""

from typing import Any

from executorch.backends.cuda.cuda_backend import CudaBackend
from executorch.backends.cuda.cuda_partitioner import CudaPartitioner

from reporting.export.recipe import Recipe


def partitioners(recipe: Recipe, method: str) -> list[Any]:
    return [CudaPartitioner([CudaBackend.generate_method_name_compile_spec(method)])]
