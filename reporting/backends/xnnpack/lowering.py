"""Partitions a method for XNNPACK."""

from typing import Any

from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner

from reporting.export.lowering import Lowering


class XnnpackLowering(Lowering):
    def partitioners(self, method: str) -> list[Any]:
        """The general partitioner takes dynamically quantized linears too, in far fewer delegates than upstream's."""
        return [XnnpackPartitioner(**(self.recipe.partitioner if self.recipe.backend == "xnnpack" else {}))]
