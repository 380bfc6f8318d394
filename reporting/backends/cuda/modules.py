"""The graph as CUDA's compiler wants it."""

import torch
from torch import Tensor, nn
from torchao.quantization import Int4TilePackedTo4dTensor

from reporting.export.modules import Modules
from reporting.export.quantize import linear_of
from reporting.parakeet.conformer import Layout
from reporting.results import SAMPLE_RATE

_TYPICAL_SAMPLES = 12 * SAMPLE_RATE


class CudaModules(Modules):
    @property
    def layout(self) -> Layout:
        return Layout(wide=self.recipe.is_tuned, taps=True)

    @property
    def example_samples(self) -> int:
        """The kernels are tuned for the example's length."""
        return min(self.max_samples, _TYPICAL_SAMPLES)

    def quantized_linear(self, weight: Tensor, bias: Tensor | None, bits: int, group: int, method: str) -> nn.Module:
        """The one 4-bit form that ExecuTorch's CUDA backend has a kernel for. It multiplies in bfloat16."""
        if self.recipe.backend_of(method) != "cuda":
            return super().quantized_linear(weight, bias, bits, group, method)
        return linear_of(Int4TilePackedTo4dTensor.from_hp(weight.to("cuda", torch.bfloat16), [1, group]), bias)
