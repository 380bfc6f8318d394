"""XNNPACK, on the CPU."""

from typing import Any

from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner

from reporting.export.recipe import Recipe


def partitioners(recipe: Recipe, method: str) -> list[Any]:
    """The general partitioner takes dynamically quantized linears too, in far fewer delegates than upstream's pair."""
    return [XnnpackPartitioner(**(recipe.partitioner if recipe.backend == "xnnpack" else {}))]
