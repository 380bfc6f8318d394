"""A program for diagnosis. Its `encoder` stops after subsampling; each layer, and the projector, is a method."""

from contextlib import suppress
from pathlib import Path

import torch
from torch import Tensor, nn

from reporting.backends.contract import methods as contract
from reporting.backends.contract.modules import Modules
from reporting.backends.contract.signature import Signature
from reporting.backends.executorch.delegate import PROGRAM
from reporting.backends.executorch.lowering import lower, lowering_of, write_program
from reporting.backends.executorch.stamping.constants import CannotStamp
from reporting.backends.executorch.stamping.program import Template
from reporting.parakeet.config import encoder_frames
from reporting.parakeet.encoder import Encoder
from reporting.parakeet.quantization.tensors import stored_tensors
from reporting.system.progress import Progress, Step


class _Negated(nn.Module):
    """Stamping needs an operator before a layer and one after it. Negation is exact, and the caller undoes it."""

    def __init__(self, layer: nn.Module, positions: nn.Module) -> None:
        super().__init__()
        self.layer, self.positions = layer, positions

    def forward(self, x: Tensor) -> Tensor:
        x = -x
        output: Tensor = -self.layer(x, *self.positions(x))
        return output


def build_layerwise(modules: Modules, folder: Path, progress: Progress) -> None:
    progress(Step("lowering"))
    if modules.recipe.is_stamped and not modules.model.rebuilt:
        with suppress(CannotStamp):
            return _stamp(modules, folder, progress)
    layers = {f"layer_{index}": modules.layer(index) for index in range(modules.layer_count)}
    write_program(lower(_methods(modules, layers), modules.recipe, contract.constants(modules.config)), folder)


def _stamp(modules: Modules, folder: Path, progress: Progress) -> None:
    kinds = {f"template_{kind[0]}": kind for kind in modules.layer_kinds()}
    layers = {name: modules.layer(kind[0]) for name, kind in kinds.items()}
    originals = {name: stored_tensors(layer) for name, layer in layers.items()}
    program = lower(_methods(modules, layers), modules.recipe, contract.constants(modules.config)).buffer
    template = Template(program, lowering_of(modules.recipe).stamp)
    for name, kind in kinds.items():
        template.take(name, [originals[name]])
        for index in kind:
            progress(Step("layer", index + 1, modules.layer_count))
            template.stamp(f"layer_{index}", [(0, stored_tensors(modules.layer(index)))])
    template.write(folder / PROGRAM)


def _methods(modules: Modules, layers: dict[str, nn.Module]) -> dict[str, Signature]:
    longest = encoder_frames(modules.max_samples)

    def over_frames(module: nn.Module) -> Signature:
        stream = torch.zeros(1, longest, modules.config.width, dtype=modules.stream_dtype)
        return Signature(module, (stream,), 1, (2, longest))

    methods = contract.methods(modules, [])
    encoder = methods["encoder"].module
    assert isinstance(encoder, Encoder)
    methods["projector"], encoder.projector = over_frames(encoder.projector), nn.Identity()
    return methods | {name: over_frames(_Negated(layer, modules.positions())) for name, layer in layers.items()}
