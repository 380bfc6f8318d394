"""Moves the first word after a silence to where its sound starts. A transducer emits it about 0.3 s too early."""

import numpy as np
from numpy.typing import NDArray

from reporting.parakeet.decoding import FRAME_SECONDS
from reporting.results.spans import SAMPLE_RATE, TimedWord

_STEP = SAMPLE_RATE // 50
_FURTHEST_S = 0.8
# Of the loudest sound within that reach: more than a breath, and less than most consonants.
_ONSET_LEVEL = 0.15


def aligned(words: list[TimedWord], audio: NDArray[np.float32]) -> list[TimedWord]:
    """The words that follow make room, so that all stay in order and none overlaps the next."""
    moved: list[TimedWord] = []
    for before, word in zip([None, *words], words, strict=False):
        start = _onset(audio, word.start) if before is None or word.start > before.end else word.start
        if moved:
            start = min(max(start, moved[-1].start + FRAME_SECONDS / 2), len(audio) / SAMPLE_RATE)
            moved[-1].end = min(moved[-1].end, start)
        end = min(max(word.end, start + FRAME_SECONDS), len(audio) / SAMPLE_RATE)
        moved.append(TimedWord(word=word.word, start=start, end=end))
    return moved


def _onset(audio: NDArray[np.float32], start: float) -> float:
    ahead = audio[round(start * SAMPLE_RATE) :][: round(_FURTHEST_S * SAMPLE_RATE)]
    loudness = ahead[: len(ahead) // _STEP * _STEP].reshape(-1, _STEP).std(axis=1)
    quiet_steps = int((loudness >= _ONSET_LEVEL * loudness.max()).argmax()) if len(loudness) else 0
    return start + quiet_steps * _STEP / SAMPLE_RATE
