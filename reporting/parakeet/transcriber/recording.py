"""Transcribes a whole recording, window by window, and decodes again any speech that got no words."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reporting.parakeet.decoding import FRAME_SECONDS
from reporting.parakeet.transcriber.joining import Heard, join, shifted, text_of
from reporting.parakeet.transcriber.speech import peak_of, speech_spans, wordless
from reporting.parakeet.transcriber.windows import windows
from reporting.results.spans import SAMPLE_RATE, Span, TimedWord

Audio = NDArray[np.float32]
Recognize = Callable[[Audio], list[TimedWord]]
"""One call of the model, on one window."""

# The detector needs to hear what leads up to a gap.
_CONTEXT_S = 0.5
_STEP = SAMPLE_RATE // 50
_FURTHEST_S = 0.8
# Of the loudest sound within that reach: more than a breath, and less than most consonants.
_ONSET_LEVEL = 0.15


class _Try(NamedTuple):
    margin_s: float
    window_s: float


# Whether the model hears a piece of speech depends on what lies around it. The first try keeps its sentences whole,
# and the others cut it out differently, and shorter.
_TRIES = (_Try(0.15, math.inf), _Try(0.3, 7), _Try(0.0, 4))


@dataclass(frozen=True)
class Transcript:
    words: list[TimedWord]
    missed: list[Span]
    """Where someone seems to speak, and no try gave words."""

    @property
    def text(self) -> str:
        return text_of(self.words)


def transcribe(
    recognize: Recognize,
    blocks: Iterable[Audio],
    longest: int,
    retry: bool = True,
    progress: Callable[[float], None] | None = None,
) -> Transcript:
    """`blocks` are 16 kHz mono, and `longest` is the most samples that one call takes. `progress` gets seconds done."""
    missed: list[Span] = []

    def heard() -> Iterator[Heard]:
        done = 0.0
        for window in windows(blocks, longest):
            words, silent = _recover(recognize, window.audio, _TRIES if retry else ())
            start, cut = window.start / SAMPLE_RATE, window.cut / SAMPLE_RATE
            missed.extend(Span(start=max(done, start + each.start), end=min(cut, start + each.end)) for each in silent)
            yield window.bounds, _aligned(words, window.audio)
            done = cut
            if progress:
                progress(done)

    words = list(join(heard()))
    return Transcript(words, wordless(missed, words))


def _recover(recognize: Recognize, audio: Audio, tries: Sequence[_Try]) -> tuple[list[TimedWord], list[Span]]:
    """A window's words with those of further tries, and the speech that still has none."""
    words, seconds = recognize(audio), len(audio) / SAMPLE_RATE
    speech = _speech_between(audio, words)
    for margin, window_s in tries:
        pieces: dict[tuple[float, float], list[Span]] = {}
        for span in wordless(speech, words):
            # A piece stops at the words beside it, which would otherwise be heard twice.
            after = max((word.end for word in words if word.end <= span.start), default=0.0)
            before = min((word.start for word in words if word.start >= span.end), default=seconds)
            pieces.setdefault((after, before), []).append(span)
        for (after, before), spans in pieces.items():
            start = max(after, spans[0].start - margin)
            piece = _excerpt(audio, start, min(before, spans[-1].end + margin))
            parts = list(windows([piece], round(min(window_s, seconds) * SAMPLE_RATE)))
            # The same samples would get the same answer.
            if len(parts[0].audio) < len(audio):
                words += shifted(join((part.bounds, recognize(part.audio)) for part in parts), start)
        words.sort(key=lambda word: word.start)
    return words, wordless(speech, words)


def _speech_between(audio: Audio, words: list[TimedWord]) -> list[Span]:
    """The detector hears only the gaps between words, so that an ordinary clip costs little but the model's time."""
    peak, speech = peak_of(audio), []
    for gap in wordless([Span(start=0, end=len(audio) / SAMPLE_RATE)], words):
        start = max(0.0, gap.start - _CONTEXT_S)
        found = speech_spans(_excerpt(audio, start, gap.end + _CONTEXT_S), peak)
        # Each keeps a little of what lies beyond the gap, to show that it belongs to the word there.
        speech += [
            Span(start=max(start + span.start, gap.start - 0.01), end=min(start + span.end, gap.end + 0.01))
            for span in found
            if start + span.end > gap.start and start + span.start < gap.end
        ]
    return speech


def _excerpt(audio: Audio, start: float, end: float) -> Audio:
    return audio[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]


def _aligned(words: list[TimedWord], audio: Audio) -> list[TimedWord]:
    """Moves the first word after a silence to where its sound starts: a transducer emits it about 0.3 s too early.

    The words that follow make room, so that all stay in order and none overlaps the next.
    """
    moved: list[TimedWord] = []
    for before, word in zip([None, *words], words, strict=False):
        start = _onset(audio, word.start) if before is None or word.start > before.end else word.start
        if moved:
            start = min(max(start, moved[-1].start + FRAME_SECONDS / 2), len(audio) / SAMPLE_RATE)
            moved[-1].end = min(moved[-1].end, start)
        end = min(max(word.end, start + FRAME_SECONDS), len(audio) / SAMPLE_RATE)
        moved.append(TimedWord(word=word.word, start=start, end=end))
    return moved


def _onset(audio: Audio, start: float) -> float:
    ahead = audio[round(start * SAMPLE_RATE) :][: round(_FURTHEST_S * SAMPLE_RATE)]
    loudness = ahead[: len(ahead) // _STEP * _STEP].reshape(-1, _STEP).std(axis=1)
    quiet_steps = int((loudness >= _ONSET_LEVEL * loudness.max()).argmax()) if len(loudness) else 0
    return start + quiet_steps * _STEP / SAMPLE_RATE
