"""The model's modules as one recipe wants them: arranged for its backend, quantized and cast."""

import math
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from reporting.errors import BadInput
from reporting.export import quantize
from reporting.export.recipe import Recipe
from reporting.parakeet import positions
from reporting.parakeet.config import encoder_frames
from reporting.parakeet.conformer import Layer, Layout
from reporting.parakeet.encoder import Encoder, Positions
from reporting.parakeet.features import Preprocessor
from reporting.parakeet.subsampling import Subsampling
from reporting.parakeet.transducer import DecoderStep, Joint
from reporting.parakeet.weights import Checkpoint, Linear, float_linear

# Room beyond the longest clip, since runtimes have been reported to fault at exactly their bound.
HEADROOM_SAMPLES = 5120


class Modules:
    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self.recipe = recipe
        self.weights = Checkpoint(folder)
        self.config = self.weights.config
        if beyond := [index for index in recipe.keep_float if index >= self.config.layers]:
            raise BadInput(f"keep_float names layer {beyond[0]}, but the layers are 0 to {self.config.layers - 1}.")
        self.dtype = torch.float16 if recipe.precision == "fp16" else torch.float32
        self.max_samples = recipe.max_samples + HEADROOM_SAMPLES
        tuned = recipe.graph == "tuned"
        on_gpu = recipe.backend in ("vulkan", "cuda")
        self.layout = Layout(wide=tuned and on_gpu, split=recipe.split, taps=recipe.backend == "cuda")
        table = positions.sinusoids(encoder_frames(self.max_samples), self.config.width)
        self._table, self._basis = positions.factorise(table) if tuned else (table, None)

    def _linear(self, weight: Tensor, bias: Tensor | None, part: str, method: str = "encoder") -> nn.Module:
        recipe, backend = self.recipe, self.recipe.backend_of(method)
        bits = recipe.weight_bits
        if bits is None or backend == "portable":
            return Linear(weight, bias)
        if part == "positions" and backend == "xnnpack" and "attention" in recipe.quantize:
            # Four bits are too few for the narrow basis, and only XNNPACK has a dynamic 8-bit kernel.
            return quantize.quantized_linear(weight, bias, 8, recipe.group_size, dynamic=True)
        if part not in recipe.quantize:
            return Linear(weight, bias)
        # A large group may not divide the decoder's narrower layers, which take the largest one that does.
        group = recipe.group_size if method == "encoder" else math.gcd(recipe.group_size, weight.shape[1])
        if backend == "cuda":
            return quantize.tile_packed_linear(weight, bias, group)
        return quantize.quantized_linear(weight, bias, bits, group, dynamic=recipe.precision.startswith("8da"))

    def _cast(self, module: nn.Module) -> nn.Module:
        return (module if self.dtype == torch.float32 else module.to(self.dtype)).eval()

    def is_float(self, layer: int) -> bool:
        return self.recipe.weight_bits is None or layer in self.recipe.keep_float

    def preprocessor(self) -> nn.Module:
        return Preprocessor(self.config.mel_bins, self.dtype)

    def subsampling(self) -> nn.Module:
        return self._cast(Subsampling(self.weights, self._linear, self.layout))

    def positions(self) -> nn.Module:
        return self._cast(Positions(self._table))

    def layer(self, index: int) -> nn.Module:
        linear = float_linear if self.is_float(index) else self._linear
        return self._cast(Layer(self.weights, index, linear, self.layout, self._basis))

    def projector(self) -> nn.Module:
        return self._cast(self._linear(*self.weights.affine("encoder_projector"), "projections"))

    def encoder(self, layers: Iterable[nn.Module]) -> nn.Module:
        return Encoder(self.subsampling(), self.positions(), layers, self.projector())

    def decoder_step(self) -> nn.Module:
        weight = self.weights["decoder.embedding.weight"].to(self.dtype)
        embedding = quantize.embedding(weight, self.recipe.embedding, math.gcd(self.recipe.group_size, weight.shape[1]))
        return self._cast(DecoderStep(self.weights, partial(self._linear, method="decoder_step"), embedding))

    def joint(self) -> nn.Module:
        return self._cast(Joint(self.weights, partial(self._linear, method="joint")))
