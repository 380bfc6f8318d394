"""Divides a long recording at its pauses. Windows do not overlap, so no word is heard twice."""

from pathlib import Path

import numpy as np

from reporting.corpus.audio import count_samples, read_samples
from reporting.results.schema import SAMPLE_RATE

_STEP = SAMPLE_RATE // 100
# 300 ms: longer than the closure of a stop consonant, which is silence inside a word.
_PAUSE_STEPS = 30
_SHORTEST_LAST = 2 * SAMPLE_RATE


def find_cuts(pcm: Path, max_seconds: float) -> list[int]:
    total, bound = count_samples(pcm), int(max_seconds * SAMPLE_RATE)
    last_cut = total - min(_SHORTEST_LAST, bound // 4)
    cuts = [0]
    while total - cuts[-1] > bound:
        cuts.append(_quietest(pcm, cuts[-1] + bound // 2, min(cuts[-1] + bound, last_cut)))
    return cuts[1:]


def _quietest(pcm: Path, earliest: int, latest: int) -> int:
    """The middle of the quietest stretch; of equally quiet ones, the last."""
    half = _PAUSE_STEPS * _STEP // 2
    steps = (latest - earliest) // _STEP + _PAUSE_STEPS
    samples = read_samples(pcm, earliest - half, earliest - half + steps * _STEP)
    # Standard deviation ignores a constant offset, and weighs a click less than energy would.
    loudness = samples.reshape(steps, _STEP).std(axis=1, dtype=np.float64)
    stretches = np.convolve(loudness, np.hanning(_PAUSE_STEPS + 2)[1:-1], mode="valid")
    return earliest + (len(stretches) - 1 - int(stretches[::-1].argmin())) * _STEP
