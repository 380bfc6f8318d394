"""One recipe to one ExecuTorch program."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from reporting.backends.contract import methods as contract
from reporting.backends.contract.modules import Modules, Signature
from reporting.backends.contract.recipe import LAYER_GRAPH, Built, Recipe
from reporting.backends.executorch.contents import Contents
from reporting.backends.executorch.delegate import PROGRAM
from reporting.backends.executorch.lowering import lower, lowering_of, write_program
from reporting.backends.executorch.stamping.template import CannotStamp, Template, Tensors
from reporting.parakeet.config import encoder_frames
from reporting.parakeet.encoder import Encoder
from reporting.parakeet.quantization.rounding import count_weights, stored_tensors
from reporting.system.errors import ReportError
from reporting.system.progress import Progress, Step, silent


def build_program(model: Path, recipe: Recipe, folder: Path, progress: Progress = silent) -> Built:
    with lowering_of(recipe).compiling(folder):
        built = _build(Modules(model, recipe, progress), folder, progress)
    if recipe.budget_mb and (size := (folder / PROGRAM).stat().st_size) > recipe.budget_mb * 1e6:
        raise ReportError(f"The program came to {size / 1e6:,.2f} MB, over budget_mb. Lower the budget a little.")
    built.methods = Contents(folder / PROGRAM, recipe.backend).methods()
    return built


def _build(modules: Modules, folder: Path, progress: Progress) -> Built:
    if modules.recipe.layerwise:
        _build_layerwise(modules, folder, progress)
        return Built()
    try:
        built = (_stamp_layers if modules.recipe.is_stamped else _lower_every_layer)(modules, folder, progress)
    except CannotStamp as refusal:
        note = f"Every layer was lowered, which is slower and gives the same model, because {refusal}."
        progress(Step(note))
        modules.notes.add(note)
        built = _lower_every_layer(modules, folder, progress)
    built.notes = sorted(modules.notes)
    return built


def _lower(modules: Modules, methods: dict[str, Signature], folder: Path) -> Any:
    constants = contract.constants(modules.config)
    return lower(contract.with_logits(modules, methods), modules.recipe, constants, folder / LAYER_GRAPH)


def _lower_every_layer(modules: Modules, folder: Path, progress: Progress) -> Built:
    methods = contract.methods(modules, map(modules.layer, range(modules.layer_count)))
    built = Built({name: count_weights(method.module) for name, method in methods.items()})
    progress(Step(f"lowering {modules.layer_count} layers"))
    write_program(_lower(modules, methods, folder), folder)
    return built


def _stamp_layers(modules: Modules, folder: Path, progress: Progress) -> Built:
    if modules.model.rebuilt:
        raise CannotStamp("the edit changed how a layer is built")
    indices = range(modules.layer_count)
    kinds = modules.layer_kinds()
    templates: dict[int, nn.Module] = {index: modules.layer(index) for index, *_ in kinds}
    methods = contract.methods(modules, templates.values())
    built = Built({name: count_weights(method.module) for name, method in methods.items()})
    originals = {index: stored_tensors(layer) for index, layer in templates.items()}
    progress(Step("lowering"))
    program = _lower(modules, methods, folder).buffer

    def layers() -> Iterator[tuple[int, Tensors]]:
        for index in indices:
            progress(Step("layer", index + 1, len(indices)))
            tensors = originals.get(index)
            if tensors is None:
                layer = modules.layer(index)
                built.counts[f"layer {index}"], tensors = count_weights(layer), stored_tensors(layer)
            yield next(place for place, kind in enumerate(kinds) if index in kind), tensors

    template = Template(program, lowering_of(modules.recipe).stamp)
    template.take("encoder", list(originals.values()))
    template.stamp("encoder", layers())
    template.write(folder / PROGRAM)
    return built


class _Negated(nn.Module):
    """Stamping needs an operator before a layer and one after it. Negation is exact, and the caller undoes it."""

    def __init__(self, layer: nn.Module, positions: nn.Module) -> None:
        super().__init__()
        self.layer, self.positions = layer, positions

    def forward(self, x: Tensor) -> Tensor:
        x = -x
        output: Tensor = -self.layer(x, *self.positions(x))
        return output


def _build_layerwise(modules: Modules, folder: Path, progress: Progress) -> None:
    """A program for diagnosis. Its `encoder` stops after subsampling; each layer, and the projector, is a method."""
    progress(Step("lowering"))
    if modules.recipe.is_stamped and not modules.model.rebuilt:
        with suppress(CannotStamp):
            return _stamp_layerwise(modules, folder, progress)
    layers = {f"layer_{index}": modules.layer(index) for index in range(modules.layer_count)}
    write_program(
        lower(_layerwise_methods(modules, layers), modules.recipe, contract.constants(modules.config)), folder
    )


def _stamp_layerwise(modules: Modules, folder: Path, progress: Progress) -> None:
    kinds = {f"template_{kind[0]}": kind for kind in modules.layer_kinds()}
    layers = {name: modules.layer(kind[0]) for name, kind in kinds.items()}
    originals = {name: stored_tensors(layer) for name, layer in layers.items()}
    program = lower(_layerwise_methods(modules, layers), modules.recipe, contract.constants(modules.config)).buffer
    template = Template(program, lowering_of(modules.recipe).stamp)
    for name, kind in kinds.items():
        template.take(name, [originals[name]])
        for index in kind:
            progress(Step("layer", index + 1, modules.layer_count))
            template.stamp(f"layer_{index}", [(0, stored_tensors(modules.layer(index)))])
    template.write(folder / PROGRAM)


def _layerwise_methods(modules: Modules, layers: dict[str, nn.Module]) -> dict[str, Signature]:
    longest = encoder_frames(modules.max_samples)

    def over_frames(module: nn.Module) -> Signature:
        stream = torch.zeros(1, longest, modules.config.width, dtype=modules.stream_dtype)
        return Signature(module, (stream,), 1, (2, longest))

    methods = contract.methods(modules, [])
    encoder = methods["encoder"].module
    assert isinstance(encoder, Encoder)
    methods["projector"], encoder.projector = over_frames(encoder.projector), nn.Identity()
    return methods | {name: over_frames(_Negated(layer, modules.positions())) for name, layer in layers.items()}
