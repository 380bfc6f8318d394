"""One recipe to one program file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from torch import nn

from reporting.export import contract
from reporting.export.layerwise import build_layerwise
from reporting.export.lowering import lower, write_program
from reporting.export.modules import Modules
from reporting.export.quantize import count_weights, stored_tensors
from reporting.export.recipe import PROGRAM, Recipe
from reporting.export.stamping.constants import CannotStamp, Tensors
from reporting.export.stamping.program import Template
from reporting.process.progress import Progress, Step, silent


@dataclass
class Built:
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Quantized and total weights, by piece of the model."""
    notes: list[str] = field(default_factory=list)

    @property
    def quantized_share(self) -> float | None:
        if not self.counts:
            return None
        return sum(quantized for quantized, _ in self.counts.values()) / sum(total for _, total in self.counts.values())


def build_program(model: Path, recipe: Recipe, folder: Path, progress: Progress = silent) -> Built:
    modules = Modules(model, recipe)
    if recipe.backend != "cuda":
        return _build(modules, folder, progress)
    from reporting.export.inductor import compiling

    with compiling(folder):
        return _build(modules, folder, progress)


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


def _lower_every_layer(modules: Modules, folder: Path, progress: Progress) -> Built:
    methods = contract.methods(modules, map(modules.layer, range(modules.config.layers)))
    built = Built({name: count_weights(method.module) for name, method in methods.items()})
    progress(Step(f"lowering {modules.config.layers} layers"))
    write_program(lower(methods, modules.recipe, contract.constants(modules.config)), folder)
    return built


def _stamp_layers(modules: Modules, folder: Path, progress: Progress) -> Built:
    indices = range(modules.config.layers)
    kinds = modules.layer_kinds()
    templates: dict[int, nn.Module] = {index: modules.layer(index) for index, *_ in kinds}
    methods = contract.methods(modules, templates.values())
    built = Built({name: count_weights(method.module) for name, method in methods.items()})
    originals = {index: stored_tensors(layer) for index, layer in templates.items()}
    progress(Step("lowering"))
    program = lower(methods, modules.recipe, contract.constants(modules.config)).buffer

    def layers() -> Iterator[tuple[int, Tensors]]:
        for index in indices:
            progress(Step("layer", index + 1, len(indices)))
            tensors = originals.get(index)
            if tensors is None:
                layer = modules.layer(index)
                built.counts[f"layer {index}"], tensors = count_weights(layer), stored_tensors(layer)
            yield next(place for place, kind in enumerate(kinds) if index in kind), tensors

    template = Template(program)
    template.take("encoder", list(originals.values()))
    template.stamp("encoder", layers())
    template.write(folder / PROGRAM)
    return built
