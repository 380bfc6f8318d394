"""Divides a recording into windows that the model takes: at pauses, and with an overlap where there is no pause."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reporting.parakeet.transcriber.speech import speech_spans
from reporting.results.spans import SAMPLE_RATE

_STEP = SAMPLE_RATE // 100
# 300 ms: longer than the closure of a stop consonant, which is silence inside a word.
_PAUSE_STEPS = 30
# On each side of a cut. Both windows then hear the words around it whole.
_OVERLAP = 2 * SAMPLE_RATE


class Window(NamedTuple):
    start: int
    audio: NDArray[np.float32]
    overlap: int
    """How far it reaches past the cut that ends it. The next window starts as far before that cut."""

    @property
    def bounds(self) -> tuple[int, int]:
        return self.start, self.start + len(self.audio)

    @property
    def cut(self) -> int:
        return self.bounds[1] - self.overlap


def windows(blocks: Iterable[NDArray[np.float32]], longest: int) -> Iterator[Window]:
    """Of at most `longest` samples each. Only one window and one block are in memory at a time."""
    start, held, reach = 0, np.zeros(0, np.float32), min(_OVERLAP, longest // 4)
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > longest:
            cut = _quietest(held, longest // 2, longest - reach)
            speech = speech_spans(held[cut - reach : cut + reach])
            overlap = reach if any(span.start < reach / SAMPLE_RATE < span.end for span in speech) else 0
            yield Window(start, held[: cut + overlap], overlap)
            start, held = start + cut - overlap, held[cut - overlap :]
    yield Window(start, held, 0)


def bounds(cuts: Sequence[int], overlaps: Sequence[int], samples: int) -> list[tuple[int, int]]:
    """Where each window starts and ends, from the cuts and overlaps that a clip records."""
    seams = list(zip_longest(cuts, overlaps, fillvalue=0))
    starts, ends = [cut - overlap for cut, overlap in seams], [cut + overlap for cut, overlap in seams]
    return list(zip([0, *starts], [*ends, samples], strict=True))


def _quietest(audio: NDArray[np.float32], earliest: int, latest: int) -> int:
    """The middle of the quietest stretch; of equally quiet ones, the last."""
    steps = (latest - earliest) // _STEP + _PAUSE_STEPS
    samples = audio[earliest - _PAUSE_STEPS * _STEP // 2 :][: steps * _STEP]
    # Standard deviation ignores a constant offset, and weighs a click less than energy would.
    loudness = samples.reshape(steps, _STEP).std(axis=1, dtype=np.float64)
    stretches = np.convolve(loudness, np.hanning(_PAUSE_STEPS + 2)[1:-1], mode="valid")
    return earliest + (len(stretches) - 1 - int(stretches[::-1].argmin())) * _STEP
