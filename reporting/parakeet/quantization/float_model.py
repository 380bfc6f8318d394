"""The model before quantization, a piece at a time, with the user's edit if there is one."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from typing import Any, cast

from torch import Tensor, nn

from reporting.parakeet.config import encoder_frames
from reporting.parakeet.conformer import Layer, Layout
from reporting.parakeet.encoder import Encoder, Positions, Projector, Subsampling, factorise, sinusoids
from reporting.parakeet.quantization.own_code import OwnFunction
from reporting.parakeet.quantization.widths import Matrix, layer_of
from reporting.parakeet.weights import Checkpoint, DecodingMethods, Linear
from reporting.system.errors import BadInput


class FloatModel:
    """Its pieces are `subsampling`, `positions`, `layers.N`, `projector`, and the family's decoding methods.

    Without an edit each piece is read when it is asked for, so that the whole model is never in memory.
    """

    def __init__(
        self, weights: Checkpoint, layout: Layout, max_samples: int, narrow: bool, edit: Mapping[str, str] | None
    ) -> None:
        self.weights, self.config, self.layout = weights, weights.config, layout
        self.is_edited = bool(edit)
        self.identity = [repr(layout), max_samples, narrow, edit]
        table = sinusoids(encoder_frames(max_samples), self.config.width)
        self._basis: Tensor | None
        self._table, self._basis = factorise(table) if narrow else (table, None)
        self.layers = [f"layers.{index}" for index in range(self.config.layers)]
        self.rebuilt: set[str] = set()
        """The layers in which the edit changed more than the weights' values."""
        self._edited: dict[str, nn.Module] = {}
        if edit:
            self._apply(OwnFunction(edit))

    @property
    def encoder_pieces(self) -> list[str]:
        return ["subsampling", *self.layers, "projector"]

    @cached_property
    def decoding(self) -> DecodingMethods:
        return self.config.decoding_methods(self.weights, self.layout.centre)

    def piece(self, name: str) -> nn.Module:
        """A copy that the caller may change."""
        if name in self._edited:
            return deepcopy(self._edited[name])
        if (layer := layer_of(name)) is not None:
            return Layer(self.weights, layer, self.layout, self._basis)
        if name == "subsampling":
            return Subsampling(self.weights, self.layout)
        if name == "positions":
            return Positions(self._table, self.config.heads if self.layout.gather else None)
        return Projector(self.weights) if name == "projector" else deepcopy(self.decoding[name][0])

    def whole(self) -> nn.ModuleDict:
        """`encoder`, and the decoding methods."""
        layers = map(self.piece, self.layers)
        encoder = Encoder(self.piece("subsampling"), self.piece("positions"), layers, self.piece("projector"))
        return nn.ModuleDict({"encoder": encoder, **{name: self.piece(name) for name in self.decoding}}).eval()

    def outline(self) -> Iterator[tuple[str, nn.Module]]:
        """Every piece, for its shapes alone."""
        layer = None if self._edited else self.piece(self.layers[0])
        for name in ("positions", *self.encoder_pieces, *self.decoding):
            yield name, layer if layer and name in self.layers else self._edited.get(name) or self.piece(name)

    def _apply(self, edit: OwnFunction) -> None:
        model = self.whole()
        encoder: Any = model["encoder"]
        frame, plain = _frame(model), _structure(encoder.layers[0])
        if edit(model) not in (None, model):
            raise BadInput(f"Your function {edit.name} must change the model in place, and return nothing.")
        if model["encoder"] is not encoder or _frame(model) != frame:
            pieces = ", ".join(["encoder.subsampling", "encoder.layers", "encoder.projector", *self.decoding])
            raise BadInput(f"Your function {edit.name} changed what joins the pieces. It may change {pieces}.")
        layers = {f"layers.{index}": layer for index, layer in enumerate(cast(Any, encoder).layers)}
        if not layers:
            raise BadInput(f"Your function {edit.name} left the encoder no layers.")
        model.eval().requires_grad_(False)
        self.layers, self.rebuilt = list(layers), {name for name in layers if _structure(layers[name]) != plain}
        self._edited = {name: getattr(encoder, name) for name in ("subsampling", "positions", "projector")}
        self._edited |= layers | {name: model[name] for name in self.decoding}


def matrices_of(piece: str, module: nn.Module) -> Iterator[tuple[Matrix, Linear | nn.Linear]]:
    for path, inner in list(module.named_modules(remove_duplicate=False)):
        if type(inner) in (Linear, nn.Linear):
            yield Matrix(piece, path, *inner.weight.shape), inner


def _settings(module: nn.Module) -> list[object]:
    """All that makes one module compute as it does, but for its children and its weights' values."""
    attributes = {key: repr(value) for key, value in vars(module).items() if not key.startswith("_")}
    tensors = [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]
    hooks = [*module._forward_hooks, *module._forward_pre_hooks]
    return [type(module), attributes, hooks, [(name, tensor.shape, tensor.dtype) for name, tensor in tensors]]


def _structure(module: nn.Module) -> list[object]:
    return [(path, _settings(inner)) for path, inner in module.named_modules()]


def _frame(model: nn.ModuleDict) -> list[object]:
    return [(_settings(module), sorted(dict(module.named_children()))) for module in (model, model["encoder"])]
