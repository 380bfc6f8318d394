"""A linear, with the activation or the residual that follows it."""

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.library import triton_op, wrap_triton

# A clip has about a hundred rows, so tiles are small enough to spread over the multiprocessors. By bytes an element.
_TILE_SIDES = {2: 64, 4: 32}
_DEPTH = 64


def in_strips(weight: Tensor) -> Tensor:
    """[outputs, inputs] as [strips, inputs, columns], so that each program reads one unbroken run of memory."""
    columns = _TILE_SIDES[weight.itemsize]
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
    BIASED: tl.constexpr,
    ADDS: tl.constexpr,
    SILU: tl.constexpr,
    SIDE: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    row = tl.program_id(0) * SIDE + tl.arange(0, SIDE)[:, None]
    column, step = tl.arange(0, SIDE)[None, :], tl.arange(0, DEPTH)
    left = x + row * INPUTS + step[None, :]
    right = strips + (tl.program_id(1) * INPUTS + step[:, None]) * SIDE + column
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for start in range(0, INPUTS, DEPTH):
        inside = (start + step < INPUTS) | (INPUTS % DEPTH == 0)
        a = tl.load(left + start, mask=inside[None, :] & (row < rows), other=0.0)
        b = tl.load(right + start * SIDE, mask=inside[:, None], other=0.0)
        total = tl.dot(a, b, total, input_precision="ieee")
    column += tl.program_id(1) * SIDE
    wanted = (row < rows) & (column < OUTPUTS)
    if BIASED:
        total += tl.load(bias + column, mask=column < OUTPUTS).to(tl.float32)
    if SILU:
        total *= tl.sigmoid(total)
    if ADDS:
        total += tl.load(residual + row * OUTPUTS + column, mask=wanted).to(tl.float32)
    tl.store(out + row * OUTPUTS + column, total, mask=wanted)


@triton_op("parakeet::linear", mutates_args=())
def linear(x: Tensor, strips: Tensor, outputs: int, bias: Tensor | None, residual: Tensor | None, silu: bool) -> Tensor:
    x, (count, inputs, side) = x.contiguous(), strips.shape
    rows = x.numel() // inputs
    out = x.new_empty(*x.shape[:-1], outputs)
    wrap_triton(_linear)[(triton.cdiv(rows, side), count)](
        x,
        strips,
        x if bias is None else bias,
        x if residual is None else residual.contiguous(),
        out,
        rows,
        INPUTS=inputs,
        OUTPUTS=outputs,
        BIASED=bias is not None,
        ADDS=residual is not None,
        SILU=silu,
        SIDE=side,
        DEPTH=_DEPTH,
        # With few programs, each has to keep more loads in flight.
        num_stages=4 if outputs >= 2048 else 6,
    )
    return out
