"""A quantized or edited variant in eager PyTorch: the modules that an export would lower, called directly."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from reporting.backends.contract import methods as contract
from reporting.backends.contract.compiled_engine import CompiledEngine
from reporting.backends.contract.job import Job, Loader
from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.parakeet.decoders import decoder_type
from reporting.parakeet.decoding import LOGITS
from reporting.parakeet.quantization.rounding import Rounded, as_stored
from reporting.parakeet.weights import Linear
from reporting.results.schema import Simulation
from reporting.system.cores import usable_cores
from reporting.system.progress import Progress, Step, silent


def round_activations(x: Tensor) -> Tensor:
    """Each frame to 256 even levels, which span its values and include zero."""
    low, high = x.amin(dim=-1, keepdim=True).clamp(max=0), x.amax(dim=-1, keepdim=True).clamp(min=0)
    levels_per_unit = torch.where(high > low, 255 / (high - low), 1)
    lowest = (low * levels_per_unit).round()
    return (x * levels_per_unit).round_().clamp_(lowest, lowest + 255).div_(levels_per_unit)


class SimulatedLinear(Linear):
    """XNNPACK's arithmetic on rounded weights that are held as floats: an export's results, without its speed."""

    def __init__(self, rounded: Rounded, bias: Tensor | None, dynamic: bool) -> None:
        if rounded.scales.shape[1] > 1:
            rounded = Rounded(rounded.integers, as_stored(rounded.scales), rounded.bits)
        super().__init__(rounded.weight(), bias)
        self.dynamic = dynamic

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(round_activations(x) if self.dynamic else x)


class SimulatedModules(Modules):
    """XNNPACK's graph."""

    @property
    def stream_dtype(self) -> torch.dtype:
        return torch.float32

    def integer_linear(self, rounded: Rounded, bias: Tensor | None) -> nn.Module:
        return SimulatedLinear(rounded, bias, self.recipe.rounds_activations)

    def integer_table(self, rounded: Rounded) -> Tensor:
        return rounded.weight()


class SimulatedEngine(CompiledEngine):
    def __init__(self, folder: Path, recipe: Recipe, threads: int | None = None, progress: Progress = silent) -> None:
        torch.set_num_threads(threads or len(usable_cores()))
        modules = SimulatedModules(folder, recipe, progress)

        def layer(index: int) -> nn.Module:
            progress(Step("layer", index + 1, modules.layer_count))
            return modules.layer(index)

        self._methods = contract.methods(modules, map(layer, range(modules.layer_count)))
        self._constants, self._tensor = modules.config.constants(), torch.from_numpy
        self._run = self._call_module
        self.simulation = Simulation(size_bytes=modules.plan.size_bytes, notes=sorted(modules.notes))
        versions = {"torch": str(torch.__version__)}
        super().__init__(
            decoder_type([*self._methods, *self._constants], "The simulation"),
            versions | {"threads": str(torch.get_num_threads())},
        )

    def _call_module(self, method: str, inputs: Sequence[Any]) -> Any:
        module: Any = self._methods[method.removesuffix(LOGITS)].module
        with torch.no_grad():
            return [module.logits(*inputs)] if method.endswith(LOGITS) else module(*inputs)

    def offers(self, method: str) -> bool:
        return method.removesuffix(LOGITS) in self._methods

    def constant(self, name: str) -> int:
        return self._constants[name]

    def zeros(self, method: str, index: int) -> NDArray[Any]:
        return np.zeros_like(self._methods[method].inputs[index].numpy())


class SimulationLoader(Loader):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.recipe = Recipe(**(job.recipe or {}))

    def load(self, threads: int | None) -> SimulatedEngine:
        return SimulatedEngine(Path(str(self.job.model_folder)), self.recipe, threads)
