"""What lies between a conformer layer's linears. Inputs are [1, frames, channels], and sums are in fp32."""

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.library import triton_op, wrap_triton


@triton.jit
def _layer_norm(
    x: tl.tensor, gain: tl.tensor, bias: tl.tensor, out: tl.tensor, WIDTH: tl.constexpr, BLOCK: tl.constexpr
) -> None:
    channel = tl.arange(0, BLOCK)
    inside, place = channel < WIDTH, tl.program_id(0) * WIDTH + channel
    values = tl.load(x + place, mask=inside, other=0.0).to(tl.float32)
    gains, biases = tl.load(gain + channel, mask=inside), tl.load(bias + channel, mask=inside)
    centred = tl.where(inside, values - tl.sum(values) / WIDTH, 0.0)
    normalised = centred * tl.rsqrt(tl.sum(centred * centred) / WIDTH + 1e-5)
    tl.store(out + place, normalised * gains + biases, mask=inside)


@triton_op("parakeet::layer_norm", mutates_args=())
def layer_norm(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    out, width = x.new_empty(x.shape), len(gain)
    launch = wrap_triton(_layer_norm)[(x.shape[1],)]
    launch(x.contiguous(), gain, bias, out, WIDTH=width, BLOCK=triton.next_power_of_2(width))
    return out


@triton.jit
def _attend(
    qkv: tl.tensor,
    positions: tl.tensor,
    to_position_query: tl.tensor,
    out: tl.tensor,
    frames: tl.tensor,
    middle: tl.tensor,
    WIDTH: tl.constexpr,
    HEAD: tl.constexpr,
    BLOCK: tl.constexpr,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
) -> None:
    first = tl.program_id(0) * QUERIES
    query, key = tl.arange(0, QUERIES)[:, None], tl.arange(0, KEYS)
    inside = tl.arange(0, BLOCK)[None, :] < HEAD
    channel = tl.program_id(1) * HEAD + tl.arange(0, BLOCK)[None, :]
    wanted = inside & (first + query < frames)
    content = tl.load(qkv + (first + query) * 3 * WIDTH + channel, mask=wanted, other=0.0)
    position = content + tl.load(to_position_query + channel, mask=inside, other=0.0)
    peak = tl.full((QUERIES, 1), -float("inf"), tl.float32)
    mass = tl.zeros((QUERIES, 1), tl.float32)
    mixed = tl.zeros((QUERIES, BLOCK), tl.float32)
    for start in range(0, frames, KEYS):
        keys = qkv + (start + key[:, None]) * 3 * WIDTH + WIDTH + channel
        present = inside & (start + key[:, None] < frames)
        scores = tl.dot(content, tl.trans(tl.load(keys, mask=present, other=0.0)), input_precision="ieee")
        # Query i and key j meet in row middle - 1 - i + j of the positions, so a block needs one short run of rows.
        row = middle - first - QUERIES + start + tl.arange(0, 2 * KEYS)[:, None]
        run = tl.load(positions + row * WIDTH + channel, mask=inside & (row >= 0) & (row < 2 * middle), other=0.0)
        by_distance = tl.dot(position, tl.trans(run), input_precision="ieee")
        scores += tl.gather(by_distance, QUERIES - 1 - query + key[None, :], 1)
        scores = tl.where(start + key[None, :] < frames, scores, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1, keep_dims=True))
        shares, fade = tl.exp(scores - higher), tl.exp(peak - higher)
        values = tl.load(keys + WIDTH, mask=present, other=0.0)
        mixed = tl.dot(shares.to(values.dtype), values, mixed * fade, input_precision="ieee")
        mass = mass * fade + tl.sum(shares, 1, keep_dims=True)
        peak = higher
    tl.store(out + (first + query) * WIDTH + channel, mixed / mass, mask=wanted)


@triton_op("parakeet::attend", mutates_args=())
def attend(qkv: Tensor, positions: Tensor, to_position_query: Tensor) -> Tensor:
    """Attention with relative positions, which never stores its scores. `positions` may be those of a longer clip."""
    heads, _, head = to_position_query.shape
    # Never more queries than keys. Without tensor cores, larger blocks overflow the registers.
    frames, queries, (keys, stages) = qkv.shape[1], 16, (16, 1) if qkv.dtype == torch.float32 else (32, 2)
    out = qkv.new_empty(1, frames, heads * head)
    wrap_triton(_attend)[(triton.cdiv(frames, queries), heads)](
        qkv.contiguous(),
        positions.contiguous(),
        to_position_query,
        out,
        frames,
        positions.shape[1] // 2,
        WIDTH=heads * head,
        HEAD=head,
        BLOCK=triton.next_power_of_2(head),
        QUERIES=queries,
        KEYS=keys,
        num_stages=stages,
    )
    return out


@triton.jit
def _convolve(
    pair: tl.tensor,
    taps: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    frames: tl.tensor,
    WIDTH: tl.constexpr,
    TAPS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    frame, channel = tl.program_id(0), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    inside = channel < WIDTH
    total = tl.load(bias + channel, mask=inside).to(tl.float32)
    for tap in tl.static_range(TAPS):
        source = frame + tap - TAPS // 2
        values, present = pair + source * 2 * WIDTH + channel, inside & (source >= 0) & (source < frames)
        gate = tl.sigmoid(tl.load(values + WIDTH, mask=present, other=0.0).to(tl.float32))
        total += gate * tl.load(values, mask=present, other=0.0) * tl.load(taps + tap * WIDTH + channel, mask=inside)
    tl.store(out + frame * WIDTH + channel, total * tl.sigmoid(total), mask=inside)


@triton_op("parakeet::convolve", mutates_args=())
def convolve(pair: Tensor, taps: Tensor, bias: Tensor) -> Tensor:
    """The GLU of a pair of halves, its depthwise convolution over time, and SiLU. `taps` is [taps, channels]."""
    frames, (count, width), block = pair.shape[1], taps.shape, 256
    out = pair.new_empty(1, frames, width)
    launch = wrap_triton(_convolve)[(frames, triton.cdiv(width, block))]
    launch(pair.contiguous(), taps, bias, out, frames, WIDTH=width, TAPS=count, BLOCK=block)
    return out
