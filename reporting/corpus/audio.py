"""Decoded audio in the cache: raw 16 kHz mono little-endian float32, named by its hash."""

import hashlib
import io
import json
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from reporting.corpus.decode import read_within_limits
from reporting.parakeet.transcriber import speech
from reporting.parakeet.transcriber.audio import mixed
from reporting.results.schema import SAMPLE_RATE, Clip, Span
from reporting.results.spans import SAMPLE_BYTES
from reporting.system.errors import BadInput
from reporting.system.files import sha256_of, write_text
from reporting.system.leases import hold
from reporting.system.paths import cache_folder

_SUFFIX = ".f32"
_DECODER_VERSION = 2
_ABANDONED_S = 24 * 3600
_PREVIEW_BITS_PER_S = 24_000


def pcm_path(clip: Clip) -> Path:
    return _stored(clip.sha256)


def file_of(clip: Clip) -> Path | None:
    """Its decoded audio, or else its recording, as far as this machine has either."""
    return next(filter(Path.is_file, (pcm_path(clip), Path(clip.path))), None)


def speech_in(pcm: Path) -> list[Span]:
    """Kept beside the audio, for as long as the detector's code stays the same."""
    kept = pcm.with_name(f"{pcm.stem}-{sha256_of(Path(speech.__file__))[:12]}.speech")
    with suppress(OSError, ValueError, TypeError):
        return [Span(start=start, end=end) for start, end in json.loads(kept.read_bytes())]
    spans = speech.speech_spans(np.memmap(pcm, "<f4", "r"))
    write_text(kept, json.dumps([(span.start, span.end) for span in spans]))
    return spans


def is_silent(pcm: Path) -> bool:
    return not speech.peak_of(np.memmap(pcm, "<f4", "r"))


def decode_to_cache(recording: Path, channel: int | None = None) -> Path:
    """Decodes a recording unless the cache already holds an intact copy. The result's stem is its hash."""
    index = cache_folder("audio") / f"{sha256_of(recording)}-{channel}-{_DECODER_VERSION}-{av.__version__}.decoded"
    with suppress(OSError, ValueError, BadInput):
        pcm = _stored(index.read_text(encoding="ascii"))
        hold(pcm)
        if sha256_of(pcm) == pcm.stem:
            return pcm
    pcm = store(_decode(recording, channel))
    # A half-written one fails the hash check above, so this write need not be atomic.
    index.write_text(pcm.stem, encoding="ascii")
    return pcm


def store_excerpt(pcm: Path, start: int, stop: int) -> Path:
    minute = 60 * SAMPLE_RATE
    return store(read_samples(pcm, at, min(at + minute, stop)) for at in range(start, stop, minute))


def read_samples(pcm: Path, start: int, stop: int) -> NDArray[np.float32]:
    return np.fromfile(pcm, "<f4", count=stop - start, offset=start * SAMPLE_BYTES)


def count_samples(pcm: Path) -> int:
    return pcm.stat().st_size // SAMPLE_BYTES


def remove_abandoned() -> None:
    """Scratch files that a killed run left. Recent ones may belong to a run that shares the cache."""
    for scratch in cache_folder("audio").glob("." + "[0-9a-f]" * 32 + ".partial"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _ABANDONED_S:
                scratch.unlink()


def encode_preview(path: Path, max_seconds: float) -> bytes:
    """A small copy of a recording's start as MP3, the one format that every browser plays."""
    samples = _first_samples(path, int(max_seconds * SAMPLE_RATE))
    peak = max(1.0, float(np.abs(samples).max()))
    frame = av.AudioFrame.from_ndarray((samples / peak)[None], format="fltp", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    encoded = io.BytesIO()
    with av.open(encoded, "w", format="mp3") as container:
        stream = container.add_stream("mp3", rate=SAMPLE_RATE, layout="mono", bit_rate=_PREVIEW_BITS_PER_S)
        container.mux(stream.encode(frame) + stream.encode(None))
    return encoded.getvalue()


def _first_samples(path: Path, count: int) -> NDArray[np.float32]:
    if path.suffix == _SUFFIX and path.is_file():
        samples = read_samples(path, 0, count)
    else:
        # The decoder's blocks last a second each.
        samples = np.concatenate(list(islice(_decode(path, None), count // SAMPLE_RATE + 1)))[:count]
    if not len(samples):
        raise BadInput(f"{path} holds no audio.")
    return samples


def _decode(recording: Path, channel: int | None) -> Iterator[NDArray[np.float32]]:
    for block in read_within_limits(recording):
        # Each side of a call may have been saved as a file of its own.
        if channel is None or block.shape[1] == 1:
            yield mixed(block)
        elif channel < block.shape[1]:
            yield block[:, channel]
        else:
            raise BadInput(f"{recording} has {block.shape[1]} channels, and no channel {channel}, counting from 0.")


def store(blocks: Iterable[NDArray[np.float32]]) -> Path:
    digest = hashlib.sha256()
    scratch = cache_folder("audio") / f".{uuid.uuid4().hex}.partial"
    try:
        with scratch.open("wb") as file:
            for block in blocks:
                raw = block.astype("<f4").tobytes()
                digest.update(raw)
                file.write(raw)
        hold(pcm := _stored(digest.hexdigest()))
        return scratch.replace(pcm)
    finally:
        scratch.unlink(missing_ok=True)


def _stored(sha256: str) -> Path:
    if not sha256.isalnum():
        raise BadInput(f"{sha256[:80]!r} is not the hash of a clip.")
    return cache_folder("audio") / f"{sha256}{_SUFFIX}"
