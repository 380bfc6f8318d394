"""The graph as XNNPACK wants it."""

import torch

from reporting.export.modules import Modules
from reporting.parakeet.conformer import Layout


class XnnpackModules(Modules):
    @property
    def stream_dtype(self) -> torch.dtype:
        """The CPU's half layer norm sums squares in half, which Parakeet's activations overflow."""
        return torch.float32

    @property
    def layout(self) -> Layout:
        return Layout(centre=self.recipe.is_tuned and self.recipe.weight_bits is not None)
