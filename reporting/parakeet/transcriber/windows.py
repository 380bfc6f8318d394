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
# 600 ms at a tenth of the speech's level: a sentence has ended, or another speaker is about to start.
_LONG_PAUSE_STEPS, _LONG_PAUSE_LEVEL = 60, 0.1
# A shorter window gives the model too little to tell the language by.
_SHORTEST = 5 * SAMPLE_RATE
# On each side of a cut. Both windows then hear the words around it whole.
_OVERLAP = 2 * SAMPLE_RATE


class AudioWindow(NamedTuple):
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


def windows(blocks: Iterable[NDArray[np.float32]], longest: int) -> Iterator[AudioWindow]:
    """Of at most `longest` samples each. Only one window and one block are in memory at a time."""
    start, held, reach = 0, np.zeros(0, np.float32), min(_OVERLAP, longest // 4)
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > longest:
            cut = _next_cut(held[:longest], reach)
            speech = speech_spans(held[cut - reach : cut + reach])
            overlap = reach if any(span.start < reach / SAMPLE_RATE < span.end for span in speech) else 0
            yield AudioWindow(start, held[: cut + overlap], overlap)
            start, held = start + cut - overlap, held[cut - overlap :]
    yield AudioWindow(start, held, 0)


def bounds(cuts: Sequence[int], overlaps: Sequence[int], samples: int) -> list[tuple[int, int]]:
    """Where each window starts and ends, from the cuts and overlaps that a clip records."""
    seams = list(zip_longest(cuts, overlaps, fillvalue=0))
    starts, ends = [cut - overlap for cut, overlap in seams], [cut + overlap for cut, overlap in seams]
    return list(zip([0, *starts], [*ends, samples], strict=True))


def _next_cut(audio: NDArray[np.float32], reach: int) -> int:
    """In the first long pause, since the model drops whole sentences from a window with several speakers.

    Without one, in the quietest stretch of the second half; of equally quiet ones, the last.
    """
    # Standard deviation ignores a constant offset, and weighs a click less than energy would.
    loudness = audio[: len(audio) // _STEP * _STEP].reshape(-1, _STEP).std(axis=1, dtype=np.float64)
    earliest, latest = min(_SHORTEST, len(audio) // 2) // _STEP, (len(audio) - reach) // _STEP
    loud = loudness > _LONG_PAUSE_LEVEL * np.quantile(loudness, 0.75)
    quiet = np.convolve(loud, np.ones(_LONG_PAUSE_STEPS), "same") == 0
    # Only a pause that begins here counts, or a long silence would be cut again and again.
    starts = np.flatnonzero(quiet[earliest:latest] & ~quiet[earliest - 1 : latest - 1])
    if len(starts):
        first = earliest + int(starts[0])
        return (first + int(np.append(quiet[first:latest], False).argmin()) // 2) * _STEP
    stretches = np.convolve(loudness, np.hanning(_PAUSE_STEPS + 2)[1:-1], "same")[len(loudness) // 2 : latest]
    return (latest - 1 - int(stretches[::-1].argmin())) * _STEP
