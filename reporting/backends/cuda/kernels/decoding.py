"""A clip's whole greedy decoding in one launch, by the rules of `Transducer.decode`.

The programs share each matrix product by rows, and wait for each other after it. All of them then read the same
results, so all take the same branches. What another program wrote is loaded with ".cg", past the local cache.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.library import triton_op, wrap_triton

from reporting.parakeet.tdt.decoding import ABANDONED, DURATIONS, HEADER, MAX_SYMBOLS_PER_FRAME

_JOINT_ROWS = 64


@triton.jit
def _wait_for_all(arrivals: tl.tensor, expected: tl.tensor, ABANDONED: tl.constexpr) -> None:
    """If the GPU cannot hold every program at once, this gives up after seconds and opens all later waits."""
    tl.debug_barrier()
    arrived = tl.atomic_add(arrivals, 1, sem="acq_rel") + 1
    looks = 0
    while (arrived < expected) & (looks < 4_000_000):
        arrived = tl.atomic_add(arrivals, 0, sem="acquire")
        looks += 1
    if arrived < expected:
        tl.atomic_max(arrivals, ABANDONED)
    tl.debug_barrier()


@triton.jit
def _terms(
    matrix: tl.tensor, rows: tl.tensor, vector: tl.tensor, frame: tl.tensor, WIDTH: tl.constexpr, JOINS: tl.constexpr
) -> tl.tensor:
    """Terms whose sum over axis 1 is these rows times the vector, or with JOINS times relu(vector + frame)."""
    terms = tl.zeros((rows.shape[0], 128), tl.float32)
    for start in tl.static_range(0, WIDTH, 128):
        column = start + tl.arange(0, 128)[None, :]
        x = tl.load(vector + column, mask=column < WIDTH, other=0.0, cache_modifier=".cg").to(tl.float32)
        if JOINS:
            x = tl.maximum(x + tl.load(frame + column, mask=column < WIDTH, other=0.0), 0.0)
        terms += x * tl.load(matrix + rows[:, None] * WIDTH + column, mask=column < WIDTH, other=0.0)
    return terms


@triton.jit
def _tanh(x: tl.tensor) -> tl.tensor:
    return 2 * tl.sigmoid(2 * x) - 1


@triton.jit
def _lstm(
    weights: tl.tensor, bias: tl.tensor, x: tl.tensor, old: tl.tensor, new: tl.tensor, WIDTH: tl.constexpr
) -> None:
    """One layer's step. `old` and `new` each hold the hidden values, and then the cells."""
    for first in range(tl.program_id(0) * 8, WIDTH, tl.num_programs(0) * 8):
        unit, index = first + tl.arange(0, 8), tl.arange(0, 32)
        rows = index % 4 * WIDTH + tl.minimum(first + index // 4, WIDTH - 1)
        cell = tl.load(old + WIDTH + unit, mask=unit < WIDTH, cache_modifier=".cg")
        offsets = tl.load(bias + rows)
        terms = _terms(weights, rows, x, x, WIDTH, False)
        terms += _terms(weights + 4 * WIDTH * WIDTH, rows, old, old, WIDTH, False)
        evens, odds = tl.split(tl.reshape(tl.sum(terms, 1) + offsets, (8, 2, 2)))
        admit, candidate = tl.split(evens)
        forget, emit = tl.split(odds)
        cell = tl.sigmoid(forget) * cell + tl.sigmoid(admit) * _tanh(candidate)
        tl.store(new + unit, tl.sigmoid(emit) * _tanh(cell), mask=unit < WIDTH)
        tl.store(new + WIDTH + unit, cell, mask=unit < WIDTH)


@triton.jit
def _project(weights: tl.tensor, bias: tl.tensor, x: tl.tensor, out: tl.tensor, WIDTH: tl.constexpr) -> None:
    for first in range(tl.program_id(0) * 16, WIDTH, tl.num_programs(0) * 16):
        wanted = first + tl.arange(0, 16)
        rows = tl.minimum(wanted, WIDTH - 1)
        offsets = tl.load(bias + rows)
        tl.store(out + rows, tl.sum(_terms(weights, rows, x, x, WIDTH, False), 1) + offsets, mask=wanted < WIDTH)


@triton.jit
def _nominate(
    weights: tl.tensor,
    bias: tl.tensor,
    prediction: tl.tensor,
    frame: tl.tensor,
    ballot: tl.tensor,
    WIDTH: tl.constexpr,
    BLANK: tl.constexpr,
    DURATIONS: tl.constexpr,
    ROWS: tl.constexpr,
    SEATS: tl.constexpr,
) -> None:
    """The joint. The ballot gets each block's best logit, then each block's best token, then the durations' logits."""
    for first in range(tl.program_id(0) * ROWS, BLANK + 1 + DURATIONS, tl.num_programs(0) * ROWS):
        wanted = first + tl.arange(0, ROWS)
        rows = tl.minimum(wanted, BLANK + DURATIONS)
        offsets = tl.load(bias + rows)
        logits = tl.sum(_terms(weights, rows, prediction, frame, WIDTH, True), 1) + offsets
        best, place = tl.max(tl.where(wanted <= BLANK, logits, -float("inf")), 0, return_indices=True)
        tl.store(ballot + first // ROWS, best)
        tl.store(ballot + SEATS + first // ROWS, (first + place).to(tl.float32))
        tl.store(ballot + 2 * SEATS + rows - BLANK - 1, logits, mask=(wanted > BLANK) & (wanted == rows))


@triton.jit
def _elect(
    ballot: tl.tensor, BLANK: tl.constexpr, DURATIONS: tl.constexpr, ROWS: tl.constexpr, SEATS: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    """The token and its duration, which is also the duration's index."""
    seat, duration = tl.arange(0, SEATS), tl.arange(0, 8)
    bests = tl.load(ballot + seat, mask=seat * ROWS <= BLANK, other=-float("inf"), cache_modifier=".cg")
    logits = tl.load(
        ballot + 2 * SEATS + duration, mask=duration < DURATIONS, other=-float("inf"), cache_modifier=".cg"
    )
    token = tl.load(ballot + SEATS + tl.argmax(bests, 0), cache_modifier=".cg").to(tl.int32)
    # Whatever the logits hold, the token must be a row of the embedding.
    return tl.minimum(tl.maximum(token, 0), BLANK), tl.argmax(logits, 0)


@triton.jit
def _decode(
    frames: tl.tensor,
    embedding: tl.tensor,
    lstm: tl.tensor,
    lstm_bias: tl.tensor,
    projector: tl.tensor,
    projector_bias: tl.tensor,
    joint: tl.tensor,
    joint_bias: tl.tensor,
    state: tl.tensor,
    ballots: tl.tensor,
    out: tl.tensor,
    length: tl.tensor,
    WIDTH: tl.constexpr,
    LAYERS: tl.constexpr,
    BLANK: tl.constexpr,
    DURATIONS: tl.constexpr,
    MAX_SYMBOLS: tl.constexpr,
    ROWS: tl.constexpr,
    SEATS: tl.constexpr,
    HEADER: tl.constexpr,
    ABANDONED: tl.constexpr,
) -> None:
    frame, count, emitted_here, choices, arrivals, token = 0, 0, 0, 0, 0, BLANK + tl.zeros((), tl.int32)
    prediction = state + 4 * LAYERS * WIDTH
    while frame < length:
        if (token != BLANK) | (choices == 0):
            # States and ballots each alternate between two places, since a slower program may still read the last.
            old, new = state + count % 2 * 2 * LAYERS * WIDTH, state + (count + 1) % 2 * 2 * LAYERS * WIDTH
            for layer in tl.static_range(LAYERS):
                weights, bias, at = lstm + layer * 8 * WIDTH * WIDTH, lstm_bias + layer * 4 * WIDTH, layer * 2 * WIDTH
                if layer == 0:
                    _lstm(weights, bias, embedding + token * WIDTH, old, new, WIDTH)
                else:
                    _lstm(weights, bias, new + at - 2 * WIDTH, old + at, new + at, WIDTH)
                arrivals += tl.num_programs(0)
                _wait_for_all(out, arrivals, ABANDONED)
            _project(projector, projector_bias, new + (LAYERS - 1) * 2 * WIDTH, prediction, WIDTH)
            arrivals += tl.num_programs(0)
            _wait_for_all(out, arrivals, ABANDONED)
        ballot = ballots + choices % 2 * (2 * SEATS + 8)
        _nominate(joint, joint_bias, prediction, frames + frame * WIDTH, ballot, WIDTH, BLANK, DURATIONS, ROWS, SEATS)
        arrivals += tl.num_programs(0)
        _wait_for_all(out, arrivals, ABANDONED)
        token, duration = _elect(ballot, BLANK, DURATIONS, ROWS, SEATS)
        choices += 1
        if token != BLANK:
            row, writes = out + HEADER + 3 * count, tl.program_id(0) == 0
            tl.store(row, token, mask=writes)
            tl.store(row + 1, frame, mask=writes)
            tl.store(row + 2, frame + tl.maximum(duration, 1), mask=writes)
            count += 1
            emitted_here += 1
        if (duration > 0) | (token == BLANK) | (emitted_here == MAX_SYMBOLS):
            frame += tl.maximum(duration, 1)
            emitted_here = 0
    tl.store(out + 1, count, mask=tl.program_id(0) == 0)


@triton_op("parakeet::decode", mutates_args=())
def decode(
    frames: Tensor,
    embedding: Tensor,
    lstm: Tensor,
    lstm_bias: Tensor,
    projector: Tensor,
    projector_bias: Tensor,
    joint: Tensor,
    joint_bias: Tensor,
    multiprocessors: int,
) -> tuple[Tensor, Tensor]:
    """The tokens in the form that `WholeClip` reads, and the decoder's last state.

    `lstm` is [layers, 2, 4 * width, width]: each layer's weights for its input, and for its state.
    """
    (tokens, width), layers, blocks = embedding.shape, len(lstm), triton.cdiv(len(joint), _JOINT_ROWS)
    seats = triton.next_power_of_2(blocks)
    state = frames.new_zeros((4 * layers + 1) * width, dtype=torch.float32)
    out = frames.new_zeros(HEADER + 3 * MAX_SYMBOLS_PER_FRAME * frames.shape[1], dtype=torch.int32)
    wrap_triton(_decode)[(min(multiprocessors, blocks),)](
        frames.contiguous(),
        embedding,
        lstm,
        lstm_bias,
        projector,
        projector_bias,
        joint,
        joint_bias,
        state,
        frames.new_empty(2 * (2 * seats + 8), dtype=torch.float32),
        out,
        frames.shape[1],
        WIDTH=width,
        LAYERS=layers,
        BLANK=tokens - 1,
        DURATIONS=len(DURATIONS),
        MAX_SYMBOLS=MAX_SYMBOLS_PER_FRAME,
        ROWS=_JOINT_ROWS,
        SEATS=seats,
        HEADER=HEADER,
        ABANDONED=ABANDONED,
        num_warps=8,
        num_stages=1,
    )
    return out, state
