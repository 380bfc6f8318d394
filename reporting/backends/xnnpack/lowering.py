"""Partitions a method for XNNPACK, and reads a ready program's delegates."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from executorch.backends.xnnpack._passes import XNNPACKPassManager
from executorch.backends.xnnpack.operators.quant_params import QuantParams
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.serialization.xnnpack_graph_schema import XNNDatatype
from executorch.backends.xnnpack.serialization.xnnpack_graph_serialize import XNNHeader
from flatbuffers.number_types import Int16Flags

from reporting.backends.executorch.flatbuffer import field, graph_values, inner
from reporting.backends.executorch.lowering import Lowering

# The member of the schema's XValueUnion.
_QUANTIZED = 2
# Each traces the whole graph again, even when it finds nothing.
_IDLE_PASSES = (
    "ConvertToUpsampleBilinear2d",
    "ConvertToSDPAPass",
    "FuseBatchNormPass",
    "DecomposeBatchNorm",
    "PReLUReshapePass",
    "InsertPadQDQPass",
    "DimOrderOpsRevertPass",
)


class XnnpackLowering(Lowering):
    def compiling(self, folder: Path) -> AbstractContextManager[Any]:
        """Left alone, the exporter stores a 4-bit row with one scale as a group, which takes a much slower kernel."""
        initialise = QuantParams.__init__

        def by_row_where_possible(params: Any, *arguments: Any, **options: Any) -> None:
            initialise(params, *arguments, **options)
            if params.per_channel_group and params.scale.shape[1] == 1:
                params.per_channel_group = False

        return patch.object(QuantParams, "__init__", by_row_where_possible)

    def without_idle_passes(self) -> AbstractContextManager[Any]:
        transform = XNNPACKPassManager.transform

        def transform_with_fewer(manager: Any) -> Any:
            manager.passes = [kind for kind in manager.passes if kind.__name__ not in _IDLE_PASSES]
            return transform(manager)

        return patch.object(XNNPACKPassManager, "transform", transform_with_fewer)

    def partitioners(self, method: str) -> list[Any]:
        """The general partitioner takes dynamically quantized linears too, in far fewer delegates than upstream's."""
        return [XnnpackPartitioner(**(self.recipe.partitioner if self.recipe.backend == "xnnpack" else {}))]

    @staticmethod
    def read_options(delegates: list[tuple[bytes, dict[str, bytes]]]) -> dict[str, Any]:
        types = {kind for data, _ in delegates for kind in _quantized_types(data)}
        if not types:
            return {}
        weights = "4w" if types & {"qbint4", "qcint4"} else "8w"
        activations = "8da" if "qdint8" in types else "8a" if types & {"qint8", "quint8"} else ""
        return {"precision": activations + weights}


def _quantized_types(data: bytes) -> Iterator[str]:
    graph = data[XNNHeader.from_bytes(data[: XNNHeader.EXPECTED_LENGTH]).flatbuffer_offset :]
    for value in graph_values(graph, _QUANTIZED):
        yield XNNDatatype(inner(value, 0).GetSlot(field(0), 0, Int16Flags)).name.removeprefix("xnn_datatype_")
