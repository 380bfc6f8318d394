"""Stretches of a recording. A shipped app carries this part of the schema, and no other."""

from dataclasses import dataclass

SAMPLE_RATE = 16_000
SAMPLE_BYTES = 4
"""Decoded audio is float32."""


@dataclass(kw_only=True)
class Span:
    """In seconds from the start of a clip."""

    start: float
    end: float


@dataclass(kw_only=True)
class TimedWord(Span):
    word: str
