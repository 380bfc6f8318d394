"""The graph as XNNPACK wants it."""

from dataclasses import replace

import torch
from torch import nn

from reporting.backends.contract.modules import Modules
from reporting.backends.xnnpack.blocks import in_blocks
from reporting.parakeet.conformer import Layout


class XnnpackModules(Modules):
    @property
    def layout(self) -> Layout:
        """XNNPACK takes no slice of a varying length, and ExecuTorch's own kernel copies one a number at a time."""
        return replace(super().layout, strided=self.recipe.is_tuned)

    @property
    def stream_dtype(self) -> torch.dtype:
        """The CPU's half layer norm sums squares in half, which Parakeet's activations overflow."""
        return torch.float32

    def layer(self, index: int) -> nn.Module:
        layer = super().layer(index)
        return in_blocks(layer) if self.recipe.is_tuned and self.recipe.precision == "8da8w" else layer
