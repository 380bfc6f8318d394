"""Word errors after Whisper's normalisers, pooled over clips."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

import jiwer
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

from reporting.analysis.long_alignment import align_long
from reporting.parakeet.text import UNKNOWN
from reporting.results.schema import Clip
from reporting.system.progress import Step, announce

Words = tuple[str, ...]

# Written without spaces, so Whisper scores them by letter.
UNSPACED_LANGUAGES = {"zh", "yue", "ja", "th", "lo", "my"}
_LONG_WORDS = 4000
_APOSTROPHES = str.maketrans(dict.fromkeys("‘’‛ʼʻʹ´`′", "'"))
_LATIN, _CYRILLIC = "aceijopsxyABCEHIJKMOPSTX", "асеіјорѕхуАВСЕНІЈКМОРЅТХ"


@dataclass(frozen=True)
class Stretch:
    """A stretch of an alignment. `kind` is equal, substitute, delete or insert."""

    kind: str
    expected: Words
    heard: Words


@dataclass(frozen=True)
class Errors:
    words: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @property
    def count(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float | None:
        return self.count / self.words if self.words else None

    def __add__(self, other: "Errors") -> "Errors":
        return Errors(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


Score = dict[str, Errors]
"""By clip id."""


@cache
def _normaliser(language: str) -> Callable[[str], str]:
    code = re.split("[-_]", language.strip().lower())[0]
    normaliser: Callable[[str], str] = (
        EnglishTextNormalizer()
        if code in ("en", "eng", "english")
        else BasicTextNormalizer(split_letters=code in UNSPACED_LANGUAGES, preserve_marks=True)
    )
    return normaliser


@lru_cache(maxsize=1 << 16)
def normalise(text: str, language: str) -> Words:
    if (words := text.count(" ")) > _LONG_WORDS:
        announce(Step("Scoring a long transcript:", note=f"normalising {words + 1:,} words"))
    return tuple(_normaliser(language)(text if text.isascii() else _as_it_reads(text)).split())


def _as_it_reads(text: str) -> str:
    """Without invisible characters, and with one spelling for those that look alike. A word with `⁇` stays one."""
    text = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES).replace(UNKNOWN, ""))
    visible = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    return re.sub(r"\b\w*(?:[A-Za-z][Ѐ-џ]|[Ѐ-џ][A-Za-z])\w*", lambda word: _in_one_alphabet(word[0]), visible)


def _in_one_alphabet(word: str) -> str:
    latin = word.translate(str.maketrans(_CYRILLIC, _LATIN))
    return word.translate(str.maketrans(_LATIN, _CYRILLIC)) if re.search("[Ѐ-џ]", latin) else latin


@lru_cache(maxsize=1 << 16)
def align(expected: Words, heard: Words) -> tuple[Stretch, ...]:
    if expected == heard:
        return (Stretch("equal", expected, heard),)
    if len(expected) + len(heard) > _LONG_WORDS:
        announce(Step("Scoring a long transcript:", note=f"aligning {len(heard):,} words with {len(expected):,}"))
        return tuple(Stretch(kind, expected[a:b], heard[c:d]) for kind, a, b, c, d in align_long(expected, heard))
    chunks = jiwer.process_words(" ".join(expected), " ".join(heard)).alignments[0]
    return tuple(
        Stretch(
            chunk.type,
            expected[chunk.ref_start_idx : chunk.ref_end_idx],
            heard[chunk.hyp_start_idx : chunk.hyp_end_idx],
        )
        for chunk in chunks
    )


def count_errors(expected: Words, heard: Words) -> Errors:
    counts = dict.fromkeys(("equal", "substitute", "delete", "insert"), 0)
    for span in align(expected, heard):
        counts[span.kind] += max(len(span.expected), len(span.heard))
    return Errors(len(expected), counts["substitute"], counts["delete"], counts["insert"])


def labels_of(clips: Iterable[Clip]) -> dict[str, str]:
    return {clip.id: clip.reference for clip in clips if clip.reference is not None}


def score(clips: Iterable[Clip], expected: Mapping[str, str], heard: Mapping[str, str]) -> Score:
    """Over the clips that both sides have."""
    return {
        clip.id: count_errors(normalise(expected[clip.id], clip.language), normalise(heard[clip.id], clip.language))
        for clip in clips
        if clip.id in expected and clip.id in heard
    }
