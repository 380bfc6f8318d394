"""Holds a backend's outputs against PyTorch's, in fp32 and with the same quantization."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.backends.executorch.delegate import KERNELS
from reporting.backends.registry import delegate_named
from reporting.commands.diagnosis.findings import Stage
from reporting.commands.diagnosis.probe import Outputs
from reporting.parakeet.weights import Stages
from reporting.system.progress import Progress, Step

Transform = Callable[[Tensor], Tensor]


def _distance(found: Tensor, wanted: Tensor) -> float:
    if not wanted.is_floating_point():
        return float((found != wanted).float().mean())
    return float((found - wanted).norm() / wanted.norm().clamp(min=1e-12))


class _Model:
    """The stages as functions, in fp32 arithmetic."""

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self.modules = Modules(folder, recipe)
        self.peak = 0.0

    def _watched(self, module: nn.Module) -> nn.Module:
        def note(_module: nn.Module, inputs: tuple[object, ...], output: object) -> None:
            values = (value for value in (*inputs, output) if isinstance(value, Tensor) and value.is_floating_point())
            self.peak = max(self.peak, *(float(value.abs().max()) for value in values), 0.0)

        for part in module.modules():
            part.register_forward_hook(note)
        return module.cpu()

    def encoder_steps(self) -> Iterator[tuple[str, Transform]]:
        preprocessor, positions = self.modules.preprocessor(), self.modules.positions()
        yield "preprocessor", lambda audio: preprocessor(audio, torch.tensor([len(audio)]))[0]
        yield "subsampling", self._watched(self.modules.subsampling())
        for index in range(self.modules.config.layers):
            layer = self._watched(self.modules.layer(index))
            yield f"layer {index}", lambda x, layer=layer: layer(x, *positions(x))  # type: ignore[misc]
        yield "projector", self._watched(self.modules.projector())

    def decoding_steps(self, recorded: dict[str, Tensor]) -> Stages:
        methods = {name: self._watched(method.module) for name, method in self.modules.decoding().items()}
        return self.modules.config.decoding_stages(methods, recorded)


def _simulated(recipe: Recipe) -> Recipe:
    precision = recipe.precision if recipe.weight_bits else "fp32"
    return replace(recipe, precision=precision, backend=delegate_named(recipe.backend).simulated_by or recipe.backend)


@torch.no_grad()
def compare_stages(
    folder: Path, recipe: Recipe, audio: NDArray[np.float32], outputs: Outputs, progress: Progress
) -> list[Stage]:
    exact, simulation = (
        _Model(folder, Recipe(backend=KERNELS, max_seconds=recipe.max_seconds)),
        _Model(folder, _simulated(recipe)),
    )
    found = {name: torch.from_numpy(array) for name, array in outputs.items()}
    found |= {name: tensor.float() for name, tensor in found.items() if tensor.is_floating_point()}
    reference = simulated = actual = torch.from_numpy(audio)
    # The fp32 stream with one layer quantized, for each layer so far. Carrying them along needs one layer in memory.
    perturbed: dict[str, Tensor] = {}
    stages = []
    for (name, exact_step), (_, step) in zip(exact.encoder_steps(), simulation.encoder_steps(), strict=True):
        progress(Step("Comparing", note=name))
        perturbed = {source: exact_step(x) for source, x in perturbed.items()}
        if name.startswith("layer") and not simulation.modules.is_float(int(name.split()[1])):
            perturbed[name] = step(reference)
        exact.peak = 0.0
        reference, simulated, expected, actual = exact_step(reference), step(simulated), step(actual), found[name]
        stages.append(_stage(name, actual, reference, simulated, expected, exact.peak))
    for stage in stages:
        stage.sensitivity = _distance(perturbed[stage.name], reference) if stage.name in perturbed else None
    references, simulations, steps = (
        {"projector": reference},
        {"projector": simulated},
        simulation.decoding_steps(found),
    )
    for name, decode in exact.decoding_steps(found).items():
        exact.peak = 0.0
        references[name], simulations[name] = decode(references), steps[name](simulations)
        stages.append(_stage(name, found[name], references[name], simulations[name], steps[name](found), exact.peak))
        stages[-1].kind = "decoding" if found[name].is_floating_point() else "choice"
    return stages


def _stage(name: str, actual: Tensor, reference: Tensor, simulated: Tensor, expected: Tensor, peak: float) -> Stage:
    return Stage(
        name=name,
        error=_distance(actual, reference),
        simulated_error=_distance(simulated, reference),
        departure=_distance(actual, expected),
        peak=max(peak, float(reference.abs().max())) if reference.is_floating_point() else peak,
        finite=bool(actual.isfinite().all()),
    )
