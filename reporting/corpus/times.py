"""The part of its recording that a row means: from a manifest's times to samples."""

import math
import re
from collections.abc import Mapping
from typing import Any

from reporting.corpus.columns import TimeColumn, text_in
from reporting.corpus.entries import Excerpt, ListedClip
from reporting.results.schema import SAMPLE_RATE
from reporting.system.errors import BadInput

MIN_SECONDS = 0.1
NAME_THE_UNIT = (
    "Put the unit in the columns' names: start_seconds and end_seconds, start_ms and end_ms, "
    "or start_sample and end_sample."
)
# Manifests round their times, and lossy formats pad a recording.
_LATE_END_S = 0.5
_LINGERING_S = 10
_SAME_LENGTH_S = 0.1
_LOWEST_RATE = 3900
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
# 2,990 is left out: its comma may mark thousands.
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(\d\d?|\d{4,})")


class TimeReader:
    """Reads the times of one manifest's rows, and weighs whether the bare numbers among them are seconds."""

    def __init__(self) -> None:
        self._fractions = False
        self._long_minus_short = 0
        self._example = ""

    def read(self, fields: Mapping[str, Any], columns: dict[str, list[TimeColumn]]) -> tuple[Excerpt | None, float]:
        """The excerpt, if the row is one, and its length in seconds, or 0 where the row does not state it."""
        start, start_unit = _time(fields, columns.get("start", []))
        end, end_unit = _time(fields, columns.get("end", []))
        is_excerpt = start is not None or end is not None
        try:
            length, length_unit = _time(fields, columns.get("duration", []))
        except ValueError:
            if is_excerpt:
                raise
            length, length_unit = None, None
        if not is_excerpt and length and "start" in columns:
            start_unit = columns["start"][0].unit
        elif not is_excerpt:
            return None, 0 if length_unit == "samples" else _scaled(length or 0, length_unit)
        start = start or 0
        if start_unit and end_unit and (start_unit == "samples") != (end_unit == "samples"):
            raise ValueError("the start and the end are in different units.")
        unit = start_unit or end_unit
        seconds = _scaled(length, length_unit) if length and length_unit != "samples" else 0
        if end is None:
            if length and length_unit and (length_unit == "samples") != (unit == "samples"):
                raise ValueError("the start and the duration are in different units.")
            if not unit:
                self._weigh(start, start + (length or 0), length or start)
            start = _scaled(start, unit)
            end = start + _scaled(length, length_unit or unit) if length else None
            return Excerpt(start, end, unit == "samples"), end - start if end and unit != "samples" else 0
        # A duration beside them can show the unit. SpeechBrain gives it in seconds, with start and stop in samples.
        if not unit and seconds and (end - start) / seconds >= _LOWEST_RATE:
            unit = "samples"
        elif not unit and seconds and math.isclose((end - start) / 1000, seconds, rel_tol=0.02):
            unit = "ms"
        elif not unit:
            self._weigh(start, end, end - start)
        start, end = _scaled(start, unit), _scaled(end, end_unit or unit)
        if end <= start:
            raise ValueError(f"the end, {end:.10g}, is not after the start, {start:.10g}.")
        excerpt = Excerpt(start, end, unit == "samples", may_be_cut=True)
        return excerpt, seconds if excerpt.in_samples else end - start

    def unit_problem(self) -> str | None:
        if self._fractions or self._long_minus_short <= 0:
            return None
        return f"times such as {self._example} may be seconds, milliseconds or samples. {NAME_THE_UNIT}"

    def _weigh(self, start: float, end: float, length: float) -> None:
        """A fraction means seconds. So does a length that would be under the minimum in milliseconds."""
        self._fractions |= bool(start % 1 or end % 1)
        self._long_minus_short += 1 if length >= 1000 * MIN_SECONDS else -1
        if length >= 1000 * MIN_SECONDS:
            self._example = self._example or f"{end:.0f}"


def span_of(entry: ListedClip, total: int, rate: int) -> tuple[int, int]:
    """Start and stop within `total` samples at 16 kHz. `rate` is the recording's own."""
    start, stop = 0, total
    if excerpt := entry.excerpt:
        scale = SAMPLE_RATE / rate if excerpt.in_samples else SAMPLE_RATE
        start = round(excerpt.start * scale)
        stop = total if excerpt.end is None else start + round((excerpt.end - excerpt.start) * scale)
        stated = entry.stated_seconds
        if excerpt.in_samples and stated and abs((stop - start) / SAMPLE_RATE - stated) > _SAME_LENGTH_S:
            raise BadInput(
                f"read as samples at the {rate:,} Hz of {entry.path}, the times do not give the row's duration of "
                f"{stated:g} s. Their unit is unclear: give them in seconds."
            )
        if excerpt.may_be_cut and start and abs(stop - start - total) <= _SAME_LENGTH_S * SAMPLE_RATE:
            start, stop = 0, total
        if start > total or stop > total + (_LINGERING_S if excerpt.may_linger else _LATE_END_S) * SAMPLE_RATE:
            raise BadInput(
                f"the times reach past the end of {entry.path}, at {total / SAMPLE_RATE:.2f} s. "
                f"They were read as {'samples' if excerpt.in_samples else 'seconds'}."
            )
        stop = min(stop, total)
    if stop - start < MIN_SECONDS * SAMPLE_RATE:
        seconds = (stop - start) / SAMPLE_RATE
        raise BadInput(f"{entry.path} gives {seconds:g} s of audio. The minimum is {MIN_SECONDS} s.")
    return start, stop


def _scaled(value: float, unit: str | None) -> float:
    return value / 1000 if unit == "ms" else value


def _time(fields: Mapping[str, Any], columns: list[TimeColumn]) -> tuple[float | None, str | None]:
    """The value in whichever of these columns is filled, and its unit where that is known."""
    found = [_parse(text, column) for column in columns if (text := text_in(fields, column.key))]
    if len(found) < 2:
        return found[0] if found else (None, None)
    seconds = [_scaled(value, unit) for value, unit in found if unit != "samples"]
    if seconds and max(seconds) - min(seconds) > 0.01:
        raise ValueError(f"{' and '.join(column.key for column in columns)} disagree. Keep one.")
    return min(found, key=lambda time: time[1] is None)


def _parse(text: str, column: TimeColumn) -> tuple[float, str | None]:
    number = text.replace(",", ".") if "," in text and _DECIMAL_COMMA.fullmatch(text) else text
    if _NUMBER.fullmatch(number) and math.isfinite(float(number) * 1e6):
        return float(number), column.unit
    if len(text) < 40 and (clock := _CLOCK.fullmatch(text)):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", ".")), "s"
    unit = {"ms": "milliseconds", "samples": "samples"}.get(column.unit or "", "seconds such as 1.5")
    raise ValueError(f"{column.key} must be a number of {unit}, not {text[:40]!r}.")
