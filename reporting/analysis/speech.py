"""What WER does not show: speech without words, words without speech, punctuation, and word times."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from reporting.analysis.wer import Errors, align
from reporting.parakeet.transcriber.speech import wordless
from reporting.results.schema import Clip, Span, TimedWord, VariantResult

# Word times and a voice activity detector's edges are both rough.
NEAR_SPEECH_S = 1.0


def lost_speech(clip: Clip, variant: VariantResult) -> list[Span] | None:
    """Where the detector hears speech and the variant has no words. None if that cannot be told."""
    if clip.speech is None or clip.id not in variant.transcripts:
        return None
    if clip.id not in variant.words and written_words(variant.transcripts[clip.id]):
        return None
    return wordless(clip.speech, variant.words.get(clip.id, []))


def seconds_of(spans: Sequence[Span]) -> float:
    return sum(span.end - span.start for span in spans)


def invented_words(clip: Clip, variant: VariantResult) -> list[str] | None:
    """Those written where no one speaks, fillers included. None if that cannot be told."""
    if clip.id not in variant.transcripts or (clip.speech is None and clip.reference != ""):
        return None
    written = written_words(variant.transcripts[clip.id])
    if clip.speech and clip.reference != "":
        if written and clip.id not in variant.words:
            return None
        far = [word.word for word in variant.words.get(clip.id, []) if not _is_near(word, clip.speech)]
    else:
        far = written
    # The detector misses some speech, which a human transcript shows to be there.
    return far if clip.reference is None else far[: max(0, len(written) - len(written_words(clip.reference)))]


def punctuation_changes(expected: str, heard: str) -> Errors:
    """Of the words that both have, those that differ in case or in the punctuation around them."""
    ours, theirs = written_words(expected), written_words(heard)
    pairs = list(_matches(ours, theirs))
    return Errors(words=len(pairs), substitutions=sum(ours[one] != theirs[other] for one, other in pairs))


def word_time_shifts(expected: list[TimedWord], heard: list[TimedWord]) -> list[float]:
    """How far the start of each word that both have has moved, in seconds."""
    pairs = _matches([word.word for word in expected], [word.word for word in heard])
    return [abs(heard[other].start - expected[one].start) for one, other in pairs]


def written_words(text: str) -> list[str]:
    """As written. Punctuation that stands alone joins the word before it."""
    return re.findall(r"[^\s\w]*\w\S*(?:\s+[^\s\w]+(?!\S))*", text)


def _matches(ours: list[str], theirs: list[str]) -> Iterator[tuple[int, int]]:
    """The positions of the words that are the same but for case and punctuation."""
    bare = (tuple(re.sub(r"\W", "", word).casefold() or "_" for word in words) for words in (ours, theirs))
    one = other = 0
    for span in align(*bare):
        if span.kind == "equal":
            yield from ((one + step, other + step) for step in range(len(span.heard)))
        one, other = one + len(span.expected), other + len(span.heard)


def _is_near(word: TimedWord, speech: list[Span]) -> bool:
    later = bisect_left(speech, word.start - NEAR_SPEECH_S, key=lambda span: span.end)
    return later < len(speech) and speech[later].start < word.end + NEAR_SPEECH_S
