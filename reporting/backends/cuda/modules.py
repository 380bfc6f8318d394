"""The graph as CUDA wants it. These modules run anywhere: lowering moves them to the kernels."""

from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor, nn
from torchao.quantization import Int4TilePackedTo4dTensor

from reporting.backends.contract.modules import Modules, Signature
from reporting.parakeet.config import encoder_frames
from reporting.parakeet.conformer import Layout
from reporting.parakeet.features import MatrixPreprocessor
from reporting.parakeet.quantization.rounding import count_weights, linear_of
from reporting.results.schema import SAMPLE_RATE

_TYPICAL_SAMPLES = 12 * SAMPLE_RATE


class CudaModules(Modules):
    @property
    def layout(self) -> Layout:
        return replace(super().layout, wide=self.recipe.is_tuned, taps=True)

    @property
    def example_samples(self) -> int:
        """The kernels are tuned for the example's length."""
        return min(self.max_samples, _TYPICAL_SAMPLES)

    def preprocessor(self) -> nn.Module:
        return MatrixPreprocessor(self.config.mel_bins, self.dtype)

    def extra_methods(self, methods: Mapping[str, Signature]) -> dict[str, Signature]:
        recipe = self.recipe
        if "joint" not in methods or not recipe.is_tuned or recipe.layerwise or recipe.backend_of("joint") != "cuda":
            return {}
        step, joint = methods["decoder_step"].module, methods["joint"].module
        # The kernel reads float weights only.
        if any(count_weights(module)[0] for module in (step, joint)):
            return {}
        from reporting.backends.cuda.fused import Decode

        longest = encoder_frames(self.max_samples)
        frames = methods["joint"].inputs[0].repeat(1, encoder_frames(self.example_samples), 1)
        return {"decode_clip": Signature(Decode(step, joint), (frames,), 1, (2, longest))}

    def quantized_linear(self, weight: Tensor, bias: Tensor | None, bits: int, group: int, method: str) -> nn.Module:
        """The one 4-bit form that ExecuTorch's CUDA backend has a kernel for. It multiplies in bfloat16."""
        if self.recipe.backend_of(method) != "cuda":
            return super().quantized_linear(weight, bias, bits, group, method)
        return linear_of(Int4TilePackedTo4dTensor.from_hp(weight.to("cuda", torch.bfloat16), [1, group]), bias)
