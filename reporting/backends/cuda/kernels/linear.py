"""A linear, with the layer norm before it, and the activation or the residual after it."""

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.library import triton_op, wrap_triton


def _tile(outputs: int, itemsize: int) -> tuple[int, int, int]:
    """Rows, columns and depth. A clip has about a hundred rows, so few outputs need narrow tiles to fill the GPU."""
    if itemsize == 4:
        return 32, 32, 64
    return (64, 64, 64) if outputs >= 2048 else (64, 32, 128)


def in_strips(weight: Tensor) -> Tensor:
    """[outputs, inputs] as [strips, inputs, columns], so that each program reads one unbroken run of memory."""
    _, columns, _ = _tile(len(weight), weight.itemsize)
    padded = torch.nn.functional.pad(weight, (0, 0, 0, -len(weight) % columns))
    return torch.unflatten(padded, 0, (-1, columns)).transpose(1, 2)


@triton.jit
def _linear(
    x: tl.tensor,
    strips: tl.tensor,
    bias: tl.tensor,
    residual: tl.tensor,
    out: tl.tensor,
    rows: tl.tensor,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    SCALES: tl.constexpr,
    BIASED: tl.constexpr,
    ADDS: tl.constexpr,
    SILU: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    column, step = tl.arange(0, COLUMNS)[None, :], tl.arange(0, DEPTH)
    left = x + row * INPUTS + step[None, :]
    right = strips + (tl.program_id(1) * INPUTS + step[:, None]) * COLUMNS + column
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    sums, squares = tl.zeros((ROWS, DEPTH), tl.float32), tl.zeros((ROWS, DEPTH), tl.float32)
    for start in range(0, INPUTS, DEPTH):
        inside = (start + step < INPUTS) | (INPUTS % DEPTH == 0)
        a = tl.load(left + start, mask=inside[None, :] & (row < rows), other=0.0)
        b = tl.load(right + start * COLUMNS, mask=inside[:, None], other=0.0)
        total = tl.dot(a, b, total, input_precision="ieee")
        if SCALES:
            sums += a.to(tl.float32)
            squares += a.to(tl.float32) * a.to(tl.float32)
    if SCALES:
        mean = tl.sum(sums, 1, keep_dims=True) / INPUTS
        total *= tl.rsqrt(tl.maximum(tl.sum(squares, 1, keep_dims=True) / INPUTS - mean * mean, 0.0) + 1e-5)
    column += tl.program_id(1) * COLUMNS
    wanted = (row < rows) & (column < OUTPUTS)
    if BIASED:
        total += tl.load(bias + column, mask=column < OUTPUTS).to(tl.float32)
    if SILU:
        total *= tl.sigmoid(total)
    if ADDS:
        total += tl.load(residual + row * OUTPUTS + column, mask=wanted).to(tl.float32)
    tl.store(out + row * OUTPUTS + column, total, mask=wanted)


@triton_op("parakeet::linear", mutates_args=())
def linear(
    x: Tensor, strips: Tensor, outputs: int, bias: Tensor | None, residual: Tensor | None, silu: bool, scales: bool
) -> Tensor:
    """`scales` divides each row by its standard deviation, the one part of a layer norm that no weight can hold."""
    x, (count, inputs, _) = x.contiguous(), strips.shape
    rows, (height, columns, depth) = x.numel() // inputs, _tile(outputs, strips.itemsize)
    out = x.new_empty(*x.shape[:-1], outputs)
    wrap_triton(_linear)[(triton.cdiv(rows, height), count)](
        x,
        strips,
        x if bias is None else bias,
        x if residual is None else residual.contiguous(),
        out,
        rows,
        INPUTS=inputs,
        OUTPUTS=outputs,
        SCALES=scales,
        BIASED=bias is not None,
        ADDS=residual is not None,
        SILU=silu,
        ROWS=height,
        COLUMNS=columns,
        DEPTH=depth,
        # More stages would not fit the 99 KB of shared memory that a consumer GPU has.
        num_stages=4,
    )
    return out
