"""Decoded audio in the cache: raw 16 kHz mono little-endian float32, named by its hash."""

import hashlib
import io
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reporting.errors import BadInput
from reporting.files import sha256_of
from reporting.paths import cache_folder
from reporting.results import SAMPLE_RATE, Clip

SAMPLE_BYTES = 4
_SUFFIX = ".f32"
_DECODER_VERSION = 1
_ABANDONED_S = 24 * 3600
_PREVIEW_BITS_PER_S = 24_000


def pcm_path(clip: Clip) -> Path:
    return _stored(clip.sha256)


def decode_to_cache(recording: Path) -> Path:
    """Decodes a recording unless the cache already holds an intact copy. The result's stem is its hash."""
    import av

    note = cache_folder("audio") / f"{sha256_of(recording)}-{_DECODER_VERSION}-{av.__version__}.decoded"
    with suppress(OSError, ValueError, BadInput):
        pcm = _stored(note.read_text(encoding="ascii"))
        if sha256_of(pcm) == pcm.stem:
            return pcm
    pcm = _decode(recording)
    # A torn note fails the hash check above, so it needs no atomic write.
    note.write_text(pcm.stem, encoding="ascii")
    return pcm


def store_excerpt(pcm: Path, start: int, stop: int) -> Path:
    minute = 60 * SAMPLE_RATE
    return _store(read_samples(pcm, at, min(at + minute, stop)) for at in range(start, stop, minute))


def read_samples(pcm: Path, start: int, stop: int) -> NDArray[np.float32]:
    return np.fromfile(pcm, "<f4", count=stop - start, offset=start * SAMPLE_BYTES)


def count_samples(pcm: Path) -> int:
    return pcm.stat().st_size // SAMPLE_BYTES


def remove_abandoned() -> None:
    """Scratch files that a killed run left. Recent ones may belong to a run that shares the cache."""
    for scratch in cache_folder("audio").glob(".*.partial"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _ABANDONED_S:
                scratch.unlink()


def encode_preview(path: Path, max_seconds: float) -> tuple[str, bytes]:
    """The MIME type and bytes of a small copy of a recording's start, in the one format that every browser plays."""
    import av

    samples = _first_samples(path, int(max_seconds * SAMPLE_RATE))
    peak = max(1.0, float(np.abs(samples).max()))
    frame = av.AudioFrame.from_ndarray((samples / peak)[None], format="fltp", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    encoded = io.BytesIO()
    with av.open(encoded, "w", format="mp3") as container:
        stream = container.add_stream("mp3", rate=SAMPLE_RATE, layout="mono", bit_rate=_PREVIEW_BITS_PER_S)
        container.mux(stream.encode(frame) + stream.encode(None))
    return "audio/mpeg", encoded.getvalue()


def _first_samples(path: Path, count: int) -> NDArray[np.float32]:
    from reporting.corpus.decode import read_blocks

    samples = np.zeros(0, np.float32)
    if path.suffix == _SUFFIX and path.is_file():
        samples = read_samples(path, 0, count)
    else:
        with closing(read_blocks(path)) as blocks:
            for block in blocks:
                samples = np.concatenate([samples, block.mean(axis=1)])
                if len(samples) >= count:
                    break
    if not len(samples[:count]):
        raise BadInput(f"{path} holds no audio.")
    return samples[:count]


def _decode(recording: Path) -> Path:
    from reporting.corpus.decode import read_blocks

    summed_energy = separate_energy = 0.0

    def mixed() -> Iterator[NDArray[np.float32]]:
        nonlocal summed_energy, separate_energy
        for block in read_blocks(recording):
            mono = block.mean(axis=1)
            summed_energy += float(np.square(mono).sum()) * block.shape[1] ** 2
            separate_energy += float(np.square(block).sum())
            yield mono

    pcm = _store(mixed())
    # A miswired cable inverts one channel, and their mean is then silence.
    if summed_energy < 0.05 * separate_energy:
        return _store(block[:, 0] for block in read_blocks(recording))
    return pcm


def _store(blocks: Iterable[NDArray[np.float32]]) -> Path:
    digest = hashlib.sha256()
    scratch = cache_folder("audio") / f".{uuid.uuid4().hex}.partial"
    try:
        with scratch.open("wb") as file:
            for block in blocks:
                raw = block.astype("<f4").tobytes()
                digest.update(raw)
                file.write(raw)
        return scratch.replace(_stored(digest.hexdigest()))
    finally:
        scratch.unlink(missing_ok=True)


def _stored(sha256: str) -> Path:
    if not sha256.isalnum():
        raise BadInput(f"{sha256[:80]!r} is not the hash of a clip.")
    return cache_folder("audio") / f"{sha256}{_SUFFIX}"
