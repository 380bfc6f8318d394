"""The model's modules as one recipe wants them: arranged for its backend, quantized and cast."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn

from reporting.backends.registry import backend_named
from reporting.errors import BadInput
from reporting.export import quantize
from reporting.export.recipe import Recipe
from reporting.export.signature import Signature
from reporting.parakeet import positions
from reporting.parakeet.config import encoder_frames
from reporting.parakeet.conformer import Layer, Layout
from reporting.parakeet.encoder import Encoder, Positions, Projector
from reporting.parakeet.features import Preprocessor
from reporting.parakeet.subsampling import Subsampling
from reporting.parakeet.weights import Checkpoint, Linear, MakeLinear, float_linear

# Room beyond the longest clip, since runtimes have been reported to fault at exactly their bound.
HEADROOM_SAMPLES = 5120


class InHalf(nn.Module):
    """Runs a module in half, inside a stream of another type."""

    def __init__(self, module: nn.Module, returns: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.module, self.returns = module.half(), returns

    def forward(self, x: Tensor, *rest: Tensor | None) -> Tensor:
        output: Tensor = self.module(x.half(), *rest).to(self.returns)
        return output


class Modules:
    """Constructing it gives the subclass of the recipe's backend, as constructing a `Path` gives the system's."""

    def __new__(cls, folder: Path, recipe: Recipe) -> Self:
        backend = backend_named(recipe.backend)
        return super().__new__(backend.load(backend.modules) if cls is Modules else cls)

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self.recipe = recipe
        self.weights = Checkpoint(folder)
        self.config = self.weights.config
        if beyond := [index for index in recipe.keep_float if index >= self.config.layers]:
            raise BadInput(f"keep_float names layer {beyond[0]}, but the layers are 0 to {self.config.layers - 1}.")
        self.dtype = torch.float16 if recipe.precision == "fp16" else torch.float32
        self.max_samples = recipe.max_samples + HEADROOM_SAMPLES
        self.notes: set[str] = set()
        if not self.config.methods and (recipe.embedding != "float" or recipe.decoder_backend):
            self.notes.add(f"{self.config.title} has no decoder, so there is none to place and no embedding to store.")
        table = positions.sinusoids(encoder_frames(self.max_samples), self.config.width)
        self._basis: Tensor | None
        self._table, self._basis = positions.factorise(table) if recipe.is_tuned else (table, None)

    @property
    def layout(self) -> Layout:
        return Layout()

    @property
    def stream_dtype(self) -> torch.dtype:
        """Of the tensor that runs from layer to layer."""
        return self.dtype

    @property
    def example_samples(self) -> int:
        """The length at which the encoder is traced. A partitioner may check it against a device's limits."""
        return self.max_samples

    def extra_methods(self, methods: Mapping[str, Signature]) -> dict[str, Signature]:
        """What the backend's program has beside upstream's methods."""
        return {}

    def quantized_linear(self, weight: Tensor, bias: Tensor | None, bits: int, group: int, method: str) -> nn.Module:
        return quantize.quantized_linear(weight, bias, bits, group, dynamic=self.recipe.precision.startswith("8da"))

    def _linear(self, weight: Tensor, bias: Tensor | None, part: str, method: str = "encoder") -> nn.Module:
        bits, backend = self.recipe.weight_bits, backend_named(self.recipe.backend_of(method))
        if bits is None or not backend.has_integer_kernels or part not in self.recipe.quantize:
            return Linear(weight, bias)
        return self.quantized_linear(weight, bias, bits, self._group(weight.shape[1], bits), method)

    def _group(self, inputs: int, bits: int) -> int:
        """8-bit weights have one scale per row."""
        group = math.gcd(self.recipe.group_size, inputs) if bits == 4 else inputs
        if bits == 4 and group != self.recipe.group_size:
            self.notes.add(f"Matrices with {inputs} inputs have groups of {group}: group_size does not divide them.")
        return group

    def _cast(self, module: nn.Module) -> nn.Module:
        return (module if self.dtype == torch.float32 else module.to(self.dtype)).eval()

    def is_float(self, layer: int) -> bool:
        return self.recipe.weight_bits is None or layer in self.recipe.keep_float

    def layer_kinds(self) -> list[list[int]]:
        """The layers, grouped by structure, in the order in which each structure first appears."""
        kinds: dict[bool, list[int]] = {}
        for index in range(self.config.layers):
            kinds.setdefault(self.is_float(index), []).append(index)
        return list(kinds.values())

    def preprocessor(self) -> nn.Module:
        return Preprocessor(self.config.mel_bins, self.dtype)

    def subsampling(self) -> nn.Module:
        subsampling = self._cast(Subsampling(self.weights, self._linear, self.layout))
        return subsampling if self.stream_dtype == self.dtype else InHalf(subsampling)

    def positions(self) -> nn.Module:
        return self._cast(Positions(self._table, self.config.heads if self.layout.gather else None))

    def layer(self, index: int) -> nn.Module:
        linear = float_linear if self.is_float(index) else self._linear
        layer = Layer(self.weights, index, linear, self.layout, self._basis)
        if self.stream_dtype == self.dtype:
            return self._cast(layer)
        for name, branch in list(layer.named_children()):
            if branch is not layer.norms:
                setattr(layer, name, InHalf(branch))
        return layer.eval()

    def projector(self) -> nn.Module:
        projector = self._cast(Projector(self.weights, self._linear))
        return projector if self.stream_dtype == self.dtype else InHalf(projector, returns=self.dtype)

    def encoder(self, layers: Iterable[nn.Module]) -> nn.Module:
        return Encoder(self.subsampling(), self.positions(), layers, self.projector())

    def decoding(self) -> dict[str, Signature]:
        """The family's own methods, which follow the encoder."""
        methods = self.config.decoding_methods(self)
        return {name: Signature(self._cast(module), inputs) for name, (module, inputs) in methods.items()}

    def linear_for(self, method: str) -> MakeLinear:
        return partial(self._linear, method=method)

    def embedding(self, weight: Tensor) -> nn.Module:
        weight = weight.to(self.dtype)
        embedding: nn.Module = nn.Embedding.from_pretrained(weight)
        if bits := {"4w": 4, "8w": 8}.get(self.recipe.embedding):
            quantized = quantize.quantize_weight(weight, bits, self._group(weight.shape[1], bits), dynamic=False)
            embedding.weight = nn.Parameter(quantized, requires_grad=False)
        return embedding
