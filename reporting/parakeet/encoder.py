"""The `encoder` method: features to projected frames."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from reporting.parakeet.config import SUBSAMPLING
from reporting.parakeet.weights import frozen


class Positions(nn.Module):
    """The middle rows of the table for the longest clip are the table for a shorter one."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.table = frozen(table[None].float())

    def forward(self, x: Tensor) -> Tensor:
        middle, frames = self.table.shape[1] // 2, x.shape[1]
        return self.table[:, middle - frames : middle + frames]


class Encoder(nn.Module):
    """Takes every frame that it is given: `length` only yields the output's length, and masks nothing."""

    def __init__(self, subsampling: nn.Module, positions: nn.Module, layers: Iterable[nn.Module], projector: nn.Module):
        super().__init__()
        self.subsampling, self.positions, self.projector = subsampling, positions, projector
        self.layers = nn.ModuleList(layers)

    def forward(self, features: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        x = self.subsampling(features)
        table = self.positions(x)
        for layer in self.layers:
            x = layer(x, table)
        # A division rounded up, in operators that no delegate claims.
        return self.projector(x), -torch.bitwise_right_shift(-length, SUBSAMPLING.bit_length() - 1)
