"""The `encoder` method: features to the frames that a family decodes."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from reporting.parakeet.config import SUBSAMPLING
from reporting.parakeet.weights import Checkpoint, Linear, padded


class Positions(nn.Module):
    """The middle rows of the table for the longest clip are the table for a shorter one."""

    table: Tensor
    lookup: Tensor | None

    def __init__(self, table: Tensor, lookup_heads: int | None) -> None:
        super().__init__()
        self.register_buffer("table", table[None].float().contiguous())
        steps = torch.arange(len(table) // 2)
        lookup = (steps.flip(0)[:, None] + steps).repeat(lookup_heads, 1, 1) if lookup_heads else None
        self.register_buffer("lookup", lookup)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        """The table, and for each head, query and key the row of it that holds their distance."""
        middle, frames = self.table.shape[1] // 2, x.shape[1]
        lookup = None if self.lookup is None else self.lookup[:, middle - frames :, :frames]
        return self.table[:, middle - frames : middle + frames], lookup


class Projector(nn.Module):
    def __init__(self, weights: Checkpoint) -> None:
        super().__init__()
        name, self.width = weights.config.projector, weights.config.frame_width
        weight, bias = weights[f"{name}.weight"].flatten(1), weights[f"{name}.bias"]
        self.linear = Linear(padded(weight), padded(bias))

    def forward(self, x: Tensor) -> Tensor:
        frames: Tensor = self.linear(x)
        return frames if frames.shape[-1] == self.width else frames[..., : self.width].contiguous()


class Encoder(nn.Module):
    """Takes every frame that it is given: `length` only yields the output's length, and masks nothing."""

    def __init__(self, subsampling: nn.Module, positions: nn.Module, layers: Iterable[nn.Module], projector: nn.Module):
        super().__init__()
        self.subsampling, self.positions, self.projector = subsampling, positions, projector
        self.layers = nn.ModuleList(layers)

    def forward(self, features: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        x = self.subsampling(features)
        table, lookup = self.positions(x)
        for layer in self.layers:
            x = layer(x, table, lookup)
        # A division rounded up, in operators that no delegate claims.
        return self.projector(x), -torch.bitwise_right_shift(-length, SUBSAMPLING.bit_length() - 1)
