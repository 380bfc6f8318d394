"""Writes the encoder for WebGPU, and the other methods as the CPU's export has them."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from reporting.backends.contract import methods as contract
from reporting.backends.contract.recipe import Built, Recipe
from reporting.backends.onnx.export import (
    OnnxModules,
    count_stored_weights,
    operators_of,
    write_constants,
    write_method,
)
from reporting.backends.webgpu.buckets import BUCKET
from reporting.backends.webgpu.encoder import EncoderWriter, IntegerLinear
from reporting.backends.webgpu.graph import Graph
from reporting.parakeet.conformer import Layout
from reporting.parakeet.decoding import FRAME_SECONDS
from reporting.parakeet.quantization.rounding import Rounded
from reporting.results.schema import Method
from reporting.system.progress import Progress


class WebGpuModules(OnnxModules):
    @property
    def layout(self) -> Layout:
        return replace(super().layout, wide=True)

    def integer_linear(self, rounded: Rounded, bias: Tensor | None) -> nn.Module:
        return IntegerLinear(rounded, bias)


def build(model: Path, recipe: Recipe, folder: Path, progress: Progress) -> Built:
    # The writer casts the encoder. The other methods run on the CPU, which has no fast fp16.
    precision = "fp32" if recipe.precision == "fp16" else recipe.precision
    # The table of positions must also cover the padding.
    longer = replace(recipe, precision=precision, max_seconds=recipe.max_seconds + BUCKET * FRAME_SECONDS)
    modules, built = WebGpuModules(model, longer), Built()
    with (folder / "encoder.onnx.data").open("wb") as weights:
        writer = EncoderWriter(Graph(weights), modules, torch.float16 if recipe.precision == "fp16" else torch.float32)
        writer.write(folder / "encoder.onnx", progress)
    for name, signature in contract.methods(modules, []).items():
        file = folder / f"{name}.onnx"
        if name == "encoder":
            built.methods.append(Method(name=name, delegates={"WebGpuExecutionProvider": 1}))
        else:
            write_method(signature, file, progress)
            built.methods.append(Method(name=name, cpu_operators=operators_of(file)))
        built.counts[name] = count_stored_weights(file)
    write_constants(modules.config, folder)
    return built
