"""The model's modules as one recipe wants them: arranged for its backend, quantized and cast."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.export import Dim, ExportedProgram

from reporting.backends.contract.bit_plan import BitPlan
from reporting.backends.contract.recipe import Recipe
from reporting.backends.registry import delegate_named, load_part, runs_on_executorch
from reporting.parakeet.conformer import Layout
from reporting.parakeet.encoder import Encoder
from reporting.parakeet.features import Preprocessor
from reporting.parakeet.quantization.calibration import Calibrator
from reporting.parakeet.quantization.float_model import FloatModel, matrices_of
from reporting.parakeet.quantization.own_code import OwnFunction
from reporting.parakeet.quantization.rounding import Rounded, as_tensor, linear_of, round_by, round_to_nearest
from reporting.parakeet.weights import Checkpoint
from reporting.system.errors import ReportError
from reporting.system.progress import Progress, silent

# Room beyond the longest clip, since runtimes have been reported to fault at exactly their bound.
HEADROOM_SAMPLES = 5120


class _Prefixed(nn.Module):
    """The same module, with a prefix on the name of every weight."""

    def __init__(self, prefix: str, module: nn.Module) -> None:
        super().__init__()
        self.prefix = prefix
        self.add_module(prefix, module)

    def forward(self, *inputs: Tensor) -> Any:
        return self.get_submodule(self.prefix)(*inputs)


@dataclass(frozen=True)
class Signature:
    """A method before it is traced: a module with example inputs.

    One axis of the first input may vary, within `lengths`.
    """

    module: nn.Module
    inputs: tuple[Tensor, ...]
    axis: int | None = None
    lengths: tuple[int, int] = (2, 2)

    def trace(self, device: str = "cpu", prefix: str | None = None) -> ExportedProgram:
        shapes: list[Any] = [None] * len(self.inputs)
        if self.axis is not None:
            shapes[0] = {self.axis: Dim.DYNAMIC(min=self.lengths[0], max=self.lengths[1])}
        module = self.module if device == "cpu" else self.module.to(device)
        inputs = tuple(tensor.to(device) for tensor in self.inputs)
        if prefix:
            module, shapes = _Prefixed(prefix, module), [tuple(shapes)]
        return torch.export.export(module, inputs, dynamic_shapes=tuple(shapes), strict=False)


class InHalf(nn.Module):
    """Runs a module in half, inside a stream of another type."""

    def __init__(self, module: nn.Module, returns: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.module, self.returns = module.half(), returns

    def forward(self, x: Tensor, *rest: Tensor | None) -> Tensor:
        output: Tensor = self.module(x.half(), *rest).to(self.returns)
        return output


class Modules:
    """Constructing it gives the subclass of the recipe's delegate, as constructing a `Path` gives the system's."""

    def __new__(cls, folder: Path, recipe: Recipe, progress: Progress = silent) -> Self:
        backend = delegate_named(recipe.backend)
        chooses = cls is Modules and runs_on_executorch(recipe.backend)
        return super().__new__(load_part(backend, backend.modules) if chooses else cls)

    def __init__(self, folder: Path, recipe: Recipe, progress: Progress = silent) -> None:
        self.recipe = recipe
        self.weights = Checkpoint(folder)
        self.config = self.weights.config
        self.dtype = torch.float16 if recipe.precision == "fp16" else torch.float32
        self.max_samples = recipe.max_samples + HEADROOM_SAMPLES
        self.notes: set[str] = set()
        if not self.config.methods and (recipe.embedding != "float" or recipe.decoder_backend):
            self.notes.add(f"{self.config.title} has no decoder, so there is none to place and no embedding to store.")
        self.model = FloatModel(self.weights, self.layout, self.max_samples, recipe.is_tuned, recipe.edit)
        self.layer_count = len(self.model.layers)
        self._rounding = OwnFunction(recipe.rounding) if recipe.rounding else None
        self._calibration = None
        if recipe.needs_audio:
            if not recipe.calibration:
                raise ReportError("The recipe needs calibration audio, and names none.")
            self._calibration = Calibrator(self.model, Path(recipe.calibration), recipe.group_size, progress)

    @cached_property
    def plan(self) -> BitPlan:
        plan = BitPlan(self.model, self.recipe)
        if self.recipe.budget_mb and self._calibration:
            plan.require_within(self.recipe.budget_mb)
            self.notes.add(plan.spend(self.recipe.budget_mb, self._calibration.sensitivities()))
        return plan

    def calibrate(self) -> None:
        """Does now the long work that the first piece would otherwise wait for."""
        self.projector()

    @property
    def layout(self) -> Layout:
        return Layout(centre=self.recipe.is_tuned and self.recipe.weight_bits is not None)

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
        """Where the recipe does not say how to round."""
        return self.integer_linear(round_to_nearest(weight, bits, group), bias)

    def integer_linear(self, rounded: Rounded, bias: Tensor | None) -> nn.Module:
        return linear_of(as_tensor(rounded, self.recipe.rounds_activations), bias)

    def integer_table(self, rounded: Rounded) -> Tensor:
        return as_tensor(rounded, dynamic=False)

    def _piece(self, name: str) -> nn.Module:
        # In a list, a piece that is itself one linear can be replaced like any other.
        plan, holder = self.plan, nn.ModuleList([self.model.piece(name)])
        calibrated = self._calibration.apply(name, holder[0]) if self._calibration and self.recipe.calibrated else {}
        for matrix, linear in matrices_of(name, holder[0]):
            if (bits := plan.bits_of(matrix)) is None:
                continue
            weight, bias, group = linear.weight.data, linear.bias, self._group(matrix.inputs, bits)
            if self._rounding:
                stored = self.integer_linear(round_by(self._rounding, matrix.name, weight, bits, group), bias)
            elif bits == 4 and matrix.path in calibrated:
                stored = self.integer_linear(calibrated[matrix.path], bias)
            else:
                stored = self.quantized_linear(weight, bias, bits, group, matrix.method)
            holder.set_submodule(f"0.{matrix.path}".rstrip("."), stored)
        for table in holder.modules():
            if isinstance(table, nn.Embedding) and (bits := self.recipe.embedding_bits):
                weight = table.weight.data.to(self.dtype)
                rounded = round_to_nearest(weight, bits, self._group(weight.shape[1], bits))
                table.weight = nn.Parameter(self.integer_table(rounded), requires_grad=False)
        return holder[0].eval()

    def _group(self, inputs: int, bits: int) -> int:
        group = self.plan.group_of(inputs, bits)
        if bits == 4 and group < self.recipe.group_size:
            self.notes.add(f"Matrices with {inputs} inputs have groups of {group}: group_size does not divide them.")
        return group

    def _cast(self, module: nn.Module) -> nn.Module:
        return (module if self.dtype == torch.float32 else module.to(self.dtype)).eval()

    def _widths(self, layer: int) -> tuple[int | None, ...]:
        return tuple(self.plan.bits_of(matrix) for matrix in self.plan.matrices if matrix.layer == layer)

    def is_float(self, layer: int) -> bool:
        return not any(self._widths(layer))

    def layer_kinds(self) -> list[list[int]]:
        """The layers, grouped by structure, in the order in which each structure first appears."""
        kinds: dict[tuple[int | None, ...], list[int]] = {}
        for index in range(self.layer_count):
            kinds.setdefault(self._widths(index), []).append(index)
        return list(kinds.values())

    def preprocessor(self) -> nn.Module:
        return Preprocessor(self.config.mel_bins, self.dtype)

    def subsampling(self) -> nn.Module:
        subsampling = self._cast(self._piece("subsampling"))
        return subsampling if self.stream_dtype == self.dtype else InHalf(subsampling)

    def positions(self) -> nn.Module:
        return self._cast(self.model.piece("positions"))

    def layer(self, index: int) -> nn.Module:
        layer = self._piece(self.model.layers[index])
        if self.stream_dtype == self.dtype:
            return self._cast(layer)
        for name, branch in list(layer.named_children()):
            if branch is not layer.norms:
                setattr(layer, name, InHalf(branch))
        return layer.eval()

    def projector(self) -> nn.Module:
        projector = self._cast(self._piece("projector"))
        return projector if self.stream_dtype == self.dtype else InHalf(projector, returns=self.dtype)

    def encoder(self, layers: Iterable[nn.Module]) -> nn.Module:
        return Encoder(self.subsampling(), self.positions(), layers, self.projector())

    def decoding(self) -> dict[str, Signature]:
        """The family's own methods, which follow the encoder."""
        return {
            name: Signature(self._cast(self._piece(name)), tuple(map(self._cast_input, inputs)))
            for name, (_, inputs) in self.model.decoding.items()
        }

    def _cast_input(self, example: Tensor) -> Tensor:
        return example.to(self.dtype) if example.is_floating_point() else example
