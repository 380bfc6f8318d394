"""The graph as Vulkan wants it."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace

import torch
from torch import Tensor, nn

from reporting.backends.contract.modules import Modules, Signature
from reporting.backends.vulkan.desktop import in_batches
from reporting.parakeet.conformer import Layout
from reporting.parakeet.features import MatrixPreprocessor
from reporting.parakeet.tdt.modules import StepAndJoint

_ROOT = 2.0**12


def log_by_powers(x: Tensor) -> Tensor:
    """Vulkan has no logarithm. A high root gives a first guess, and the series for what is left takes it to 1e-5."""
    guess = (x ** (1 / _ROOT) - 1.0) * _ROOT
    ratio = x * torch.exp(-guess)
    logarithm: Tensor = guess + (ratio - 1.0) * 2.0 / (ratio + 1.0)
    return logarithm


class VulkanModules(Modules):
    @property
    def layout(self) -> Layout:
        tuned = self.recipe.is_tuned
        return replace(super().layout, wide=tuned, split=self.recipe.split, gather=tuned, pad=True)

    def _piece(self, name: str) -> nn.Module:
        piece, recipe, decodes = super()._piece(name), self.recipe, name in self.model.decoding
        if not recipe.is_tuned or recipe.tune_for != "desktop" or (decodes and recipe.backend_of(name) != "vulkan"):
            return piece
        return in_batches(piece, self.model.piece("positions").get_buffer("table"), one_row=decodes)

    def preprocessor(self) -> nn.Module:
        return MatrixPreprocessor(self.config.mel_bins, self.dtype, log_by_powers)

    def extra_methods(self, methods: Mapping[str, Signature]) -> dict[str, Signature]:
        if "joint" not in methods or not self.recipe.is_tuned or self.recipe.layerwise:
            return {}
        # Copies, since lowering repacks some weights in place. A program stores equal weights once.
        decoder, joint = methods["decoder_step"], methods["joint"]
        step = StepAndJoint(deepcopy(decoder.module), deepcopy(joint.module))
        return {"step": Signature(step, (*decoder.inputs, joint.inputs[0]))}
