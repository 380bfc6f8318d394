"""Joins the words of neighbouring windows, so that a word in their overlap appears once."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from reporting.results.spans import SAMPLE_RATE, TimedWord

# How far apart two windows may place one word: with the model's own times, and with evenly spaced ones.
_TIMED_S, _GUESSED_S = 0.4, 4.0

Heard = tuple[tuple[int, int], Sequence[TimedWord]]
"""A window's first and last sample, and its words, timed from its own start."""


def join(heard: Iterable[Heard], tolerance_s: float = _TIMED_S) -> Iterator[TimedWord]:
    """The words, timed from the start of the recording. Each comes once no later window can change it."""
    held: list[TimedWord] = []
    held_until = 0.0
    for (first, last), own in heard:
        start = first / SAMPLE_RATE
        words = shifted(own, start)
        kept, skipped = _seam(held, words, start, held_until, tolerance_s) if start < held_until else (len(held), 0)
        yield from held[:kept]
        held, held_until = words[skipped:], last / SAMPLE_RATE
    yield from held


def join_texts(bounds: Sequence[tuple[int, int]], texts: Sequence[str]) -> str:
    """For a runner that gives no times."""
    spread = [evenly(text, (last - first) / SAMPLE_RATE) for (first, last), text in zip(bounds, texts, strict=True)]
    return text_of(join(zip(bounds, spread, strict=True), _GUESSED_S))


def evenly(text: str, seconds: float) -> list[TimedWord]:
    words = text.split()
    each = seconds / max(1, len(words))
    return [TimedWord(word=word, start=index * each, end=(index + 1) * each) for index, word in enumerate(words)]


def text_of(words: Iterable[TimedWord]) -> str:
    return " ".join(word.word for word in words)


def shifted(words: Iterable[TimedWord], seconds: float) -> list[TimedWord]:
    return [replace(word, start=round(word.start + seconds, 3), end=round(word.end + seconds, 3)) for word in words]


def _seam(
    before: list[TimedWord], after: list[TimedWord], start: float, end: float, tolerance_s: float
) -> tuple[int, int]:
    """How many words to keep of the first window, and to skip of the second. They overlap from `start` to `end`.

    The seam is in the middle of the best run of words on which both agree. Where they agree on none, the window that
    heard more there is believed.
    """
    tail = [index for index, word in enumerate(before) if word.end > start - tolerance_s]
    head = [index for index, word in enumerate(after) if word.start < end + tolerance_s]
    runs: dict[tuple[int, int], tuple[float, int]] = {}
    for i, j in product(tail, head):
        closeness = 1 - abs(before[i].start - after[j].start) / tolerance_s
        if closeness > 0 and _letters(before[i]) == _letters(after[j]):
            score, length = runs.get((i - 1, j - 1), (0.0, 0))
            runs[i, j] = score + closeness, length + 1
    if runs:
        i, j = max(runs, key=runs.__getitem__)
        back = (runs[i, j][1] - 1) // 2
        return i - back, j - back
    # A word that crosses an end of the overlap is taken from the window that holds it whole.
    kept, skipped = sum(word.start < start for word in before), sum(word.end <= end for word in after)
    if len(before) - kept > skipped:
        seam = after[skipped].start if skipped < len(after) else math.inf
        return sum(_middle(word) < seam for word in before), skipped
    return kept, sum(_middle(word) < before[kept - 1].end for word in after) if kept else 0


def _middle(word: TimedWord) -> float:
    return (word.start + word.end) / 2


def _letters(word: TimedWord) -> str:
    return "".join(filter(str.isalnum, word.word)).casefold()
