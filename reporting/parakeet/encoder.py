"""The `encoder` method around its layers: subsampling to one frame per 80 ms, positions, and the projector."""

from collections.abc import Iterable
from itertools import product

import torch
from torch import Tensor, nn

from reporting.parakeet.config import SUBSAMPLING
from reporting.parakeet.conformer import Layout, long_linear, scaled
from reporting.parakeet.weights import Affine, Checkpoint, Linear, padded

_TOLERANCE = 1e-6
_ALIGNMENT = 32


class Convolution2d(Affine):
    """Either pointwise, or 3 by 3 with stride 2 on each channel alone. [1, channels, time, bins]"""

    def forward(self, x: Tensor) -> Tensor:
        if self.weight.shape[-1] == 1:
            return nn.functional.conv2d(x, self.weight, self.bias)
        return nn.functional.conv2d(x, self.weight, self.bias, stride=2, padding=1, groups=x.shape[1])


class Padded2d(Convolution2d):
    def forward(self, x: Tensor) -> Tensor:
        if self.weight.shape[-1] == 1 or x.shape[1] == 1:
            return super().forward(x)
        padded = nn.functional.pad(x, (1, 1, 1, 1))
        return nn.functional.conv2d(padded, self.weight, self.bias, stride=2, groups=x.shape[1])


class Taps2d(Affine):
    """The same, as a linear or a sum of shifted inputs. [1, time, bins, channels]"""

    def forward(self, x: Tensor) -> Tensor:
        if self.weight.shape[-1] == 1:
            return nn.functional.linear(x, self.weight.flatten(1), self.bias)
        _, time, bins, _ = x.shape
        padded = nn.functional.pad(x, (0, 0, 1, 1, 1, 1)).float()
        terms = (
            padded[:, row : row + time : 2, column : column + bins : 2] * self.weight[:, 0, row, column]
            for row, column in product(range(3), repeat=2)
        )
        return self.biased_sum(terms).to(x.dtype)


class Subsampling(nn.Module):
    def __init__(self, weights: Checkpoint, layout: Layout) -> None:
        super().__init__()
        config, self.by_taps = weights.config, layout.taps
        kind = Taps2d if layout.taps else Padded2d if layout.pad else Convolution2d
        self.convolutions = nn.ModuleList(
            kind(*weights.affine(f"encoder.subsampling.layers.{index}")) for index in (0, 2, 3, 5, 6)
        )
        pair = scaled(weights.affine("encoder.subsampling.linear"), config.width**0.5 if config.scale_input else 1.0)
        self.output = long_linear(*pair, layout.split)

    def forward(self, features: Tensor) -> Tensor:
        x = features.permute(0, 2, 1).unsqueeze(3 if self.by_taps else 1)
        for index, convolution in enumerate(self.convolutions):
            x = convolution(x) if index % 2 else torch.relu(convolution(x))
        x = x.permute(0, 1, 3, 2) if self.by_taps else x.permute(0, 2, 1, 3)
        output: Tensor = self.output(x.contiguous().view(1, -1, x.shape[2] * x.shape[3]))
        return output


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
