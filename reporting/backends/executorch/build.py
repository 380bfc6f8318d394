"""One recipe to one ExecuTorch program."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from torch import nn

from reporting.backends.contract import methods as contract
from reporting.backends.contract.built import Built
from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import LAYER_GRAPH, Recipe
from reporting.backends.contract.signature import Signature
from reporting.backends.executorch.contents import Contents
from reporting.backends.executorch.delegate import PROGRAM
from reporting.backends.executorch.layerwise import build_layerwise
from reporting.backends.executorch.lowering import lower, lowering_of, write_program
from reporting.backends.executorch.stamping.constants import CannotStamp, Tensors
from reporting.backends.executorch.stamping.program import Template
from reporting.parakeet.quantization.tensors import count_weights, stored_tensors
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
        build_layerwise(modules, folder, progress)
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
