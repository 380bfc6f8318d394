"""Writes each method as ONNX, and quantizes it with ONNX Runtime's own tool."""

import json
import math
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnx.parser
import torch
from torch import nn
from torch.onnx.utils import register_custom_op_symbolic

from reporting.backends.contract import methods as contract
from reporting.backends.contract.modules import Modules, Signature
from reporting.backends.contract.recipe import Built, Recipe
from reporting.backends.onnx.runtime import CONSTANTS, PROVIDER, SATURATION_PROBE
from reporting.parakeet.config import Config
from reporting.parakeet.conformer import Layout
from reporting.parakeet.features import MatrixPreprocessor
from reporting.results.schema import SAMPLE_RATE, Method
from reporting.system.progress import Progress, Step

# The first with a layer norm operator.
OPSET = 17
_WEIGHTS_PER_BYTE = {onnx.TensorProto.INT8: 1, onnx.TensorProto.UINT8: 2}


class OnnxModules(Modules):
    @property
    def layout(self) -> Layout:
        return Layout(centre=self.recipe.precision != "fp32")

    @property
    def example_samples(self) -> int:
        """Tracing runs the model, and an ONNX graph has no bound on its length."""
        return SAMPLE_RATE

    def preprocessor(self) -> nn.Module:
        """The exporter takes no complex numbers."""
        return MatrixPreprocessor(self.config.mel_bins, self.dtype)


def build(model: Path, recipe: Recipe, folder: Path, progress: Progress) -> Built:
    modules, built, int8 = OnnxModules(model, recipe), Built(), recipe.precision == "int8"
    methods = contract.methods(modules, map(modules.layer, range(modules.layer_count)))
    for name in list(methods):
        file = folder / f"{name}.onnx"
        write_method(methods.pop(name), file, progress, int8 and name != "preprocessor")
        built.counts[name] = count_stored_weights(file)
        built.methods.append(Method(name=name, delegates={PROVIDER: 1}))
    write_constants(modules.config, folder)
    if int8:
        write_saturation_probe(folder / SATURATION_PROBE)
    return built


def write_method(signature: Signature, file: Path, progress: Progress, int8: bool = False) -> None:
    register_custom_op_symbolic("aten::bitwise_right_shift", _shift_right, OPSET)
    names = [f"input{index}" for index in range(len(signature.inputs))]
    axes = None if signature.axis is None else {names[0]: {signature.axis: "length"}}
    options: dict[str, Any] = {"input_names": names, "dynamic_axes": axes, "opset_version": OPSET}
    with TemporaryDirectory(dir=file.parent) as scratch:
        progress(Step("tracing", note=file.stem))
        torch.onnx.export(
            signature.module, signature.inputs, traced := f"{scratch}/{file.name}", dynamo=False, **options
        )
        del signature
        if int8:
            progress(Step("quantizing", note=file.stem))
            _quantize(traced, file)
        else:
            onnx.save(onnx.load(traced), file, save_as_external_data=True, location=f"{file.name}.data")


def write_constants(config: Config, folder: Path) -> None:
    (folder / CONSTANTS).write_text(json.dumps(contract.constants(config)), encoding="utf-8")


def write_saturation_probe(file: Path) -> None:
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : {OPSET}]>
        probe (uint8[rows, 32] x) => (int32[rows, 32] y) {{ y = MatMulInteger(x, weights) }}"""
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.full((32, 32), 127, np.int8), "weights"))
    file.write_bytes(model.SerializeToString())


def count_stored_weights(file: Path) -> tuple[int, int]:
    """Those that are quantized, and all."""
    counts = Counter[bool]()
    for tensor in onnx.load(file, load_external_data=False).graph.initializer:
        per_byte = _WEIGHTS_PER_BYTE.get(tensor.data_type)
        counts[per_byte is not None] += math.prod(tensor.dims) * (per_byte or 1)
    return counts[True], counts.total()


def operators_of(file: Path) -> dict[str, int]:
    nodes = onnx.load(file, load_external_data=False).graph.node
    return dict(Counter(node.op_type for node in nodes if node.op_type != "Constant"))


def _quantize(source: str, file: Path) -> None:
    """Signed weights with a scale per channel. Convolutions stay float, because their integer kernel is slower."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    quantize_dynamic(
        source, file, ["MatMul"], per_channel=True, weight_type=QuantType.QInt8, use_external_data_format=True
    )


def _shift_right(graph: Any, value: Any, bits: Any) -> Any:
    """ONNX shifts only unsigned numbers."""
    real = graph.op("Cast", value, to_i=onnx.TensorProto.DOUBLE)
    divisor = graph.op("Pow", graph.op("Constant", value_t=torch.tensor(2.0, dtype=torch.float64)), bits)
    return graph.op("Cast", graph.op("Floor", graph.op("Div", real, divisor)), to_i=onnx.TensorProto.INT64)
