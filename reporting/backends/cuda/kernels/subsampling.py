"""The strided convolutions before the first layer."""

import triton
import triton.language as tl
from torch import Tensor
from torch.library import triton_op, wrap_triton

_BINS_AT_ONCE = 8


@triton.jit
def _halve(
    x: tl.tensor,
    taps: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    times: tl.tensor,
    BINS: tl.constexpr,
    INPUTS: tl.constexpr,
    CHANNELS: tl.constexpr,
    AT_ONCE: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    time, place = tl.program_id(0), tl.program_id(1) * AT_ONCE + tl.arange(0, AT_ONCE)[:, None]
    channel = tl.arange(0, BLOCK)[None, :]
    inside, halved = channel < CHANNELS, (BINS + 1) // 2
    total = tl.zeros((AT_ONCE, BLOCK), tl.float32) + tl.load(bias + channel, mask=inside)
    for tap in tl.static_range(9):
        row, column = 2 * time + tap // 3 - 1, 2 * place + tap % 3 - 1
        present = (row >= 0) & (row < times) & (column >= 0) & (column < BINS)
        if INPUTS == 1:
            values = tl.load(x + row * BINS + column, mask=present, other=0.0)
        else:
            values = tl.load(x + (row * BINS + column) * INPUTS + channel, mask=present & inside, other=0.0)
        total += values.to(tl.float32) * tl.load(taps + tap * CHANNELS + channel, mask=inside)
    tl.store(out + (time * halved + place) * CHANNELS + channel, total, mask=inside & (place < halved))


@triton_op("parakeet::halve", mutates_args=())
def halve(x: Tensor, taps: Tensor, bias: Tensor) -> Tensor:
    """3 by 3 with stride 2, on each channel alone. `x` is [1, time, bins, channels or 1], and `taps` [9, channels]."""
    (_, times, bins, inputs), channels = x.shape, len(bias)
    out = x.new_empty(1, (times + 1) // 2, (bins + 1) // 2, channels)
    wrap_triton(_halve)[(out.shape[1], triton.cdiv(out.shape[2], _BINS_AT_ONCE))](
        x.contiguous(),
        taps,
        bias,
        out,
        times,
        BINS=bins,
        INPUTS=inputs,
        CHANNELS=channels,
        AT_ONCE=_BINS_AT_ONCE,
        BLOCK=triton.next_power_of_2(channels),
    )
    return out
