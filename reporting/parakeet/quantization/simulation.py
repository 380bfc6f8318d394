"""A quantized linear in eager PyTorch, with XNNPACK's arithmetic."""

import torch
from torch import Tensor

from reporting.parakeet.quantization.rounding import Rounded, as_stored
from reporting.parakeet.weights import Linear


def round_activations(x: Tensor) -> Tensor:
    """Each frame to 256 even levels, which span its values and include zero."""
    low, high = x.amin(dim=-1, keepdim=True).clamp(max=0), x.amax(dim=-1, keepdim=True).clamp(min=0)
    levels_per_unit = torch.where(high > low, 255 / (high - low), 1)
    lowest = (low * levels_per_unit).round()
    return (x * levels_per_unit).round_().clamp_(lowest, lowest + 255).div_(levels_per_unit)


class SimulatedLinear(Linear):
    """Holds the rounded weights as floats, so it has the export's results and none of its speed or size."""

    def __init__(self, rounded: Rounded, bias: Tensor | None, dynamic: bool) -> None:
        if rounded.scales.shape[1] > 1:
            rounded = Rounded(rounded.integers, as_stored(rounded.scales), rounded.bits)
        super().__init__(rounded.weight(), bias)
        self.dynamic = dynamic

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(round_activations(x) if self.dynamic else x)
