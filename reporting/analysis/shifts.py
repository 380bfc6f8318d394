"""Finds the lasting steps and drifts of a noisy series.

The series is cut into level and sloping pieces, by least squares with a price for each piece. A jump between two
pieces is a step, and whatever else carries the fit beyond the threshold is a drift. asv and Apache Otava fit levels
alone, so they would report a creep as many small steps or as none.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

# A shorter series cannot show how much its own points scatter.
ENOUGH_POINTS = 8
SHORTEST_SLOPE = 6
_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class Shift:
    kind: Literal["step", "drift"]
    start: int
    """The last point at the old level."""
    end: int
    """The first point at the new level."""
    before: float
    after: float


def find_shifts(series: Sequence[float], threshold: float, least_noise: float = 0.0) -> list[Shift]:
    """Those larger than `threshold`, in order. `least_noise` is a point's standard error, for a short series."""
    values = np.array(series, dtype=float)
    if len(values) < 2 or np.ptp(values) <= threshold:
        return []
    noise = max(_scatter(values), least_noise if len(values) < ENOUGH_POINTS else 0.0, threshold / 10, 1e-6)
    values = _without_spikes(values, noise)
    fit, slopes = _fit(values, noise)

    def is_step(index: int) -> bool:
        jump = fit[index] - fit[index - 1]
        # Where a drift starts or ends, a level piece takes in its first few points, which leaves a jump.
        along = max(np.sign(jump) * slopes[index - 1 : index + 1])
        return bool(abs(jump) > threshold + (along + 3 * noise if along > 0 else 0))

    steps = [index for index in range(1, len(fit)) if is_step(index)]
    _extend_slopes(fit, slopes, steps)
    moves = [(index - 1, index) for index in steps]
    for first, end in pairwise([0, *steps, len(fit)]):
        moves += [(first + start, first + stop) for start, stop in _swings(fit[first:end], threshold)]
    return [
        Shift("step" if end == start + 1 else "drift", start, end, float(fit[start]), float(fit[end]))
        for start, end in sorted(moves)
    ]


def _scatter(values: Values) -> float:
    """From the differences between neighbours, which neither a few steps nor a steady slope widens."""
    differences = np.diff(values)
    if len(differences) < 3:
        return 0.0
    deviations = np.abs(differences - np.median(differences))
    rough = _MAD_TO_DEVIATION * np.median(deviations)
    return float(np.sqrt(np.mean(deviations[deviations <= 4 * rough] ** 2) / 2))


def _without_spikes(values: Values, noise: float) -> Values:
    """One or two bad nights are not a change. The newest point stays, since nothing says yet that it will not last."""
    if len(values) < 4:
        return values
    padded = np.concatenate([values[2:0:-1], values, values[[-1, -1]]])
    typical = np.median(np.lib.stride_tricks.sliding_window_view(padded, 5), axis=1)
    return np.where(np.abs(values - typical) > 3 * noise, typical, values)


def _fit(values: Values, noise: float) -> tuple[Values, Values]:
    """Each point's fitted value and slope, in the cheapest of all cuts, found by dynamic programming."""
    size = len(values)
    slope_price = log(size) + 9
    piece_price = 2 * log(size) + 13
    scaled, positions = (values - values.mean()) / noise, np.arange(size, dtype=float)
    sums, moments = (np.concatenate([[0], np.cumsum(terms)]) for terms in (scaled, scaled * positions))
    costs, pieces = np.zeros(size + 1), [(0, False)]
    for end in range(1, size + 1):
        lengths, totals = end - positions[:end], sums[end] - sums[:end]
        covariances = moments[end] - moments[:end] - totals * (positions[:end] + end - 1) / 2
        explained = 12 * covariances**2 / np.maximum(lengths**3 - lengths, 1)
        savings = np.where(lengths >= SHORTEST_SLOPE, np.maximum(explained - slope_price, 0), 0)
        # The sum of squares itself is the same for every cut, so only what a piece explains of it counts.
        candidates = costs[:end] + piece_price - totals**2 / lengths - savings
        start = int(candidates.argmin())
        costs[end] = candidates[start]
        pieces.append((start, bool(savings[start])))

    fit, slopes, end = np.zeros(size), np.zeros(size), size
    while end:
        start, slopes_here = pieces[end]
        centred = positions[start:end] - positions[start:end].mean()
        slopes[start:end] = centred @ values[start:end] / (centred @ centred) if slopes_here else 0
        fit[start:end], end = values[start:end].mean() + slopes[start] * centred, start
    return fit, slopes


def _extend_slopes(fit: Values, slopes: Values, steps: list[int]) -> None:
    """Carries each slope on into the level piece beside it until the two meet, which is where the drift ends."""
    for index in set(np.flatnonzero(np.diff(slopes == 0)) + 1) - set(steps):
        edge, direction = (index, -1) if slopes[index] else (index - 1, 1)
        move, level, at = direction * slopes[edge], fit[edge + direction], edge + direction
        while 0 <= at < len(fit) and fit[at] == level and (level - fit[at - direction]) / move > 1:
            fit[at], at = fit[at - direction] + move, at + direction


def _swings(fit: Values, threshold: float) -> Iterator[tuple[int, int]]:
    """From each trough to the next peak, and back, where they lie further apart than the threshold."""
    low = high = 0
    swing: tuple[int, int] | None = None
    for index, value in enumerate(fit):
        low, high = index if value <= fit[low] else low, index if value >= fit[high] else high
        if swing and (value - fit[swing[1]]) * (fit[swing[1]] - fit[swing[0]]) > 0:
            swing, low, high = (swing[0], index), index, index
        elif fit[high] - fit[low] > threshold:
            yield from filter(None, [swing])
            swing, low, high = (min(low, high), index), index, index
    yield from filter(None, [swing])
