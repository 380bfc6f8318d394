"""Reads a corpus's recordings and their lengths, within what the cache of decoded audio should hold."""

from collections import deque
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reporting.corpus.entries import ListedClip, Problems
from reporting.corpus.layouts.parquet import as_files
from reporting.corpus.times import span_of
from reporting.parakeet.transcriber import audio
from reporting.results.schema import SAMPLE_RATE
from reporting.system.errors import BadInput

MAX_HOURS = 12
MAX_BYTES = 32 * 10**9
# Opening a recording takes about a millisecond, and a corpus may have millions.
MAX_OPENED = 300
# Some faults, such as a sample that is not a number, show only in decoding. A few short recordings are quick to try.
_MAX_DECODED, _SHORT_SECONDS = 5, 60


class Header(NamedTuple):
    rate: int
    seconds: float
    """0 where the file does not say."""
    exact: bool
    """Other formats' headers may only estimate the length."""


def read_header(path: Path) -> Header:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise BadInput(f"{path} is larger than the limit of {MAX_BYTES // 10**9} GB.")
    with audio.opened(path) as container:
        rate, seconds = container.streams.audio[0].rate, audio.stated_seconds(container)
        _check_length(path, seconds)
        return Header(rate or SAMPLE_RATE, seconds, container.format.name in ("wav", "flac", "nistsphere"))


def read_headers(entries: list[ListedClip]) -> dict[Path, Header]:
    """Most bad files show in their header, so they are all named before the slow decoding starts."""
    headers, problems = {}, Problems()
    for entry in {entry.path: entry for entry in entries}.values():
        with problems.at(entry.origin):
            headers[entry.path] = read_header(entry.path)
    problems.refuse()
    return headers


def lengths_of(entries: list[ListedClip]) -> list[float | None]:
    """Seconds, from the manifest and from some of the headers. Raises BadInput for what a run would refuse."""
    lengths, problems = [entry.stated_seconds for entry in entries], Problems()
    # Rows from all over a Parquet file would mean reading all of it.
    step = 1 if entries[0].embedded else -(-len(entries) // MAX_OPENED)
    opened = range(0, len(entries), step)[:MAX_OPENED]
    with as_files([entries[at] for at in opened]) as filed:
        headers = read_headers(filed)
        for path in [path for path, header in headers.items() if 0 < header.seconds < _SHORT_SECONDS][:_MAX_DECODED]:
            deque(read_within_limits(path), maxlen=0)
    for at, entry in zip(opened, filed, strict=True):
        header = headers[entry.path]
        if header.seconds:
            with problems.at(entry.origin) if header.exact else suppress(BadInput):
                start, stop = span_of(entry, round(header.seconds * SAMPLE_RATE), header.rate)
                lengths[at] = (stop - start) / SAMPLE_RATE
    problems.refuse()
    return lengths


def read_within_limits(path: Path) -> Generator[NDArray[np.float32], None, None]:
    """Blocks of [samples, channels]. A header need not state the length, so it is checked again here."""
    total = 0
    with closing(audio.read_blocks(path)) as blocks:
        for block in blocks:
            total += len(block)
            _check_length(path, total / SAMPLE_RATE)
            yield block


def _check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise BadInput(f"{path} is longer than the limit of {MAX_HOURS} hours. Split it.")
