"""Joins the words of neighbouring windows, so that a word in their overlap appears once."""

from bisect import insort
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
        settled = sum(word.end < start - tolerance_s for word in held)
        yield from held[:settled]
        held = held[settled:]
        held = _merged(held, words, start, held_until, tolerance_s) if start < held_until else held + words
        held_until = last / SAMPLE_RATE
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


def _merged(
    before: list[TimedWord], after: list[TimedWord], start: float, end: float, tolerance_s: float
) -> list[TimedWord]:
    """Two windows that overlap from `start` to `end`. Where the one that is believed heard nothing, the other is."""
    kept, skipped = _agreement(before, after, tolerance_s) or (
        sum(_middle(word) < (start + end) / 2 for word in before),
        sum(_middle(word) < (start + end) / 2 for word in after),
    )
    believed = before[:kept] + after[skipped:]
    for word in before[kept:] + after[:skipped]:
        taken = any(other.start <= _middle(word) <= other.end for other in believed)
        # A word that a window's edge has cut in two is timed less well.
        if not taken and not any(_likeness(word, other, 2 * tolerance_s) for other in believed):
            insort(believed, word, key=_middle)
    return believed


def _agreement(before: list[TimedWord], after: list[TimedWord], tolerance_s: float) -> tuple[int, int] | None:
    """The middle of the best run of words that both heard, as an index into each."""
    runs: dict[tuple[int, int], tuple[float, int]] = {}
    for (i, one), (j, other) in product(enumerate(before), enumerate(after)):
        if likeness := _likeness(one, other, tolerance_s):
            score, length = runs.get((i - 1, j - 1), (0.0, 0))
            runs[i, j] = score + likeness, length + 1
    if not runs:
        return None
    i, j = max(runs, key=runs.__getitem__)
    back = (runs[i, j][1] - 1) // 2
    return i - back, j - back


def _likeness(one: TimedWord, other: TimedWord, tolerance_s: float) -> float:
    """1 for the same word at the same time, and 0 for another word or a time too far off."""
    closeness = 1 - abs(one.start - other.start) / tolerance_s
    return closeness if closeness > 0 and _letters(one) == _letters(other) else 0.0


def _middle(word: TimedWord) -> float:
    return (word.start + word.end) / 2


def _letters(word: TimedWord) -> str:
    return "".join(filter(str.isalnum, word.word)).casefold()
