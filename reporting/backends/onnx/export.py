"""Writes each method as ONNX, and quantizes it with ONNX Runtime's own tool."""

import json
import math
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import nn
from torch.onnx.utils import register_custom_op_symbolic

from reporting.backends.contract import methods as contract
from reporting.backends.contract.built import Built
from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.backends.contract.signature import Signature
from reporting.backends.onnx import CONSTANTS, PROVIDER
from reporting.parakeet.features import MatrixPreprocessor
from reporting.results.schema import SAMPLE_RATE, Method
from reporting.system.progress import Progress, Step

# The first with a layer norm operator.
_OPSET = 17


class OnnxModules(Modules):
    @property
    def example_samples(self) -> int:
        """Tracing runs the model, and an ONNX graph has no bound on its length."""
        return SAMPLE_RATE

    def preprocessor(self) -> nn.Module:
        """The exporter takes no complex numbers."""
        return MatrixPreprocessor(self.config.mel_bins, self.dtype)


def build(model: Path, recipe: Recipe, folder: Path, progress: Progress) -> Built:
    """The graph is the plain one, as someone who exports the model for ONNX Runtime would have it."""
    modules, built = Modules(model, replace(recipe, graph="plain")), Built()
    register_custom_op_symbolic("aten::bitwise_right_shift", _shift_right, _OPSET)
    methods = contract.methods(modules, map(modules.layer, range(modules.config.layers)))
    for name in list(methods):
        file = folder / f"{name}.onnx"
        with TemporaryDirectory(dir=folder) as scratch:
            progress(Step("tracing", note=name))
            traced = _trace(methods.pop(name), Path(scratch, file.name))
            if recipe.precision == "int8" and name != "preprocessor":
                progress(Step("quantizing", note=name))
                _quantize(traced, file)
            else:
                onnx.save(onnx.load(traced), file, save_as_external_data=True, location=f"{file.name}.data")
        built.counts[name] = _count_weights(file)
        built.methods.append(Method(name=name, delegates={PROVIDER: 1}))
    (folder / CONSTANTS).write_text(json.dumps(contract.constants(modules.config)), encoding="utf-8")
    return built


def _trace(signature: Signature, file: Path) -> Path:
    names = [f"input{index}" for index in range(len(signature.inputs))]
    axes = None if signature.axis is None else {names[0]: {signature.axis: "length"}}
    options: dict[str, Any] = {"input_names": names, "dynamic_axes": axes, "opset_version": _OPSET}
    torch.onnx.export(signature.module, signature.inputs, str(file), dynamo=False, **options)
    return file


def _quantize(source: Path, file: Path) -> None:
    """Signed weights with a scale per channel. Convolutions stay float, because their integer kernel is slower."""
    quantize_dynamic(
        source, file, ["MatMul"], per_channel=True, weight_type=QuantType.QInt8, use_external_data_format=True
    )


def _shift_right(graph: Any, value: Any, bits: Any) -> Any:
    """ONNX shifts only unsigned numbers."""
    real = graph.op("Cast", value, to_i=onnx.TensorProto.DOUBLE)
    divisor = graph.op("Pow", graph.op("Constant", value_t=torch.tensor(2.0, dtype=torch.float64)), bits)
    return graph.op("Cast", graph.op("Floor", graph.op("Div", real, divisor)), to_i=onnx.TensorProto.INT64)


def _count_weights(file: Path) -> tuple[int, int]:
    tensors = onnx.load(file, load_external_data=False).graph.initializer
    sizes = [(math.prod(tensor.dims), tensor.data_type == onnx.TensorProto.INT8) for tensor in tensors]
    return sum(size for size, quantized in sizes if quantized), sum(size for size, _ in sizes)
