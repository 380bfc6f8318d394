"""An ONNX graph that is written node by node, with its weights going straight to a file."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from reporting.backends.onnx.export import OPSET

_OWN_OPERATORS = {"MatMulNBits", "QuickGelu", "SkipLayerNormalization"}
"""ONNX Runtime's, which the standard lacks."""
_OWN_DOMAIN = "com.microsoft"
_LARGEST_INLINE = 1024
_ALIGNMENT = 4096

Operand = str | NDArray[Any] | list[int]
"""The name of a value, or a constant. An empty name leaves an optional input out."""


class Graph:
    def __init__(self, weights_file: BinaryIO) -> None:
        self._file = weights_file
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: Operand, **attributes: Any) -> str:
        return self.add_many(operator, [True], *inputs, **attributes)[0]

    def add_many(self, operator: str, wanted: list[bool], *inputs: Operand, **attributes: Any) -> list[str]:
        """For an operator with several outputs. Returns those that are wanted."""
        name = f"{operator}{len(self._nodes)}"
        operands = [each if isinstance(each, str) else self._constant(np.asarray(each)) for each in inputs]
        outputs = [f"{name}.{index}" if keep else "" for index, keep in enumerate(wanted)]
        domain = _OWN_DOMAIN if operator in _OWN_OPERATORS else None
        self._nodes.append(helper.make_node(operator, operands, outputs, name, domain=domain, **attributes))
        return list(filter(None, outputs))

    def save(self, file: Path, inputs: list[onnx.ValueInfoProto], outputs: list[onnx.ValueInfoProto]) -> None:
        graph = helper.make_graph(self._nodes, file.stem, inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(_OWN_DOMAIN, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), file)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        if array.nbytes <= _LARGEST_INLINE:
            tensor = numpy_helper.from_array(array, name)
        else:
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = onnx.TensorProto(name=name, dims=array.shape, data_type=kind, data_location="EXTERNAL")
            offset = self._file.seek(-self._file.tell() % _ALIGNMENT, 1)
            place = {"location": Path(self._file.name).name, "offset": offset, "length": array.nbytes}
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
            self._file.write(array.tobytes())
        self._constants.append(tensor)
        return name
