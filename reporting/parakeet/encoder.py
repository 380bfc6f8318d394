"""The `encoder` method, from features to the frames that a family decodes, and its table of relative positions."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from reporting.parakeet.config import SUBSAMPLING
from reporting.parakeet.weights import Checkpoint, Linear, padded

_TOLERANCE = 1e-6
_ALIGNMENT = 32


def sinusoids(frames: int, width: int) -> Tensor:
    """One row for each distance from frames - 1 down to -frames. The last row only evens the count."""
    distances = torch.arange(frames - 1, -frames - 1, -1, dtype=torch.float64)
    angles = distances[:, None] * 10_000 ** (-torch.arange(0, width, 2, dtype=torch.float64) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def factorise(table: Tensor) -> tuple[Tensor, Tensor]:
    """Returns (narrow, basis) with table = narrow @ basis to fp32 precision.

    Most of the sinusoids are too slow to tell apart within one clip, so the table's rank is about a quarter of its
    width. With the basis folded into each layer's projection, that projection shrinks by the same factor.
    """
    # The signs of singular vectors vary with the number of threads, and an export must not.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    _, strengths, directions = torch.linalg.svd(table)
    torch.set_num_threads(threads)
    rank = int((strengths > strengths[0] * _TOLERANCE).sum())
    basis = directions[: -(-rank // _ALIGNMENT) * _ALIGNMENT]
    # A fixed rotation evens out the directions, whose strengths span six orders of magnitude, for quantization.
    noise = torch.randn(len(basis), len(basis), dtype=basis.dtype, generator=torch.Generator().manual_seed(0))
    basis = torch.linalg.qr(noise).Q @ basis
    return table @ basis.T, basis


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
