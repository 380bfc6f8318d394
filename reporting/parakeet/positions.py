"""The table of relative positions that every attention layer projects."""

import torch
from torch import Tensor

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
