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

from reporting.results.schema import SAMPLE_RATE, Clip
from reporting.system.errors import BadInput
from reporting.system.files import sha256_of
from reporting.system.leases import hold
from reporting.system.paths import cache_folder

SAMPLE_BYTES = 4
_SUFFIX = ".f32"
_DECODER_VERSION = 2
_MIXING_STEP = SAMPLE_RATE // 20
_ABANDONED_S = 24 * 3600
_PREVIEW_BITS_PER_S = 24_000


def pcm_path(clip: Clip) -> Path:
    return _stored(clip.sha256)


def decode_to_cache(recording: Path, channel: int | None = None) -> Path:
    """Decodes a recording unless the cache already holds an intact copy. The result's stem is its hash."""
    import av

    note = cache_folder("audio") / f"{sha256_of(recording)}-{channel}-{_DECODER_VERSION}-{av.__version__}.decoded"
    with suppress(OSError, ValueError, BadInput):
        pcm = _stored(note.read_text(encoding="ascii"))
        hold(pcm)
        if sha256_of(pcm) == pcm.stem:
            return pcm
    pcm = _store(_decode(recording, channel))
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
                samples = np.concatenate([samples, _mixed(block)])
                if len(samples) >= count:
                    break
    if not len(samples[:count]):
        raise BadInput(f"{path} holds no audio.")
    return samples[:count]


def _decode(recording: Path, channel: int | None) -> Iterator[NDArray[np.float32]]:
    from reporting.corpus.decode import read_blocks

    for block in read_blocks(recording):
        # Each side of a call may have been saved as a file of its own.
        if channel is None or block.shape[1] == 1:
            yield _mixed(block)
        elif channel < block.shape[1]:
            yield block[:, channel]
        else:
            raise BadInput(f"{recording} has {block.shape[1]} channels, and no channel {channel}, counting from 0.")


def _mixed(block: NDArray[np.float32]) -> NDArray[np.float32]:
    """The channels' mean, or one of them wherever they cancel, as a miswired cable makes them do."""
    mono: NDArray[np.float32] = block.mean(axis=1)
    for start in range(0, len(block) if block.shape[1] > 1 else 0, _MIXING_STEP):
        part = slice(start, start + _MIXING_STEP)
        # Variance, since a constant offset survives the mean and would pass for sound.
        energies = block[part].var(axis=0, dtype=np.float64)
        if mono[part].var(dtype=np.float64) * block.shape[1] ** 2 < 0.05 * energies.sum():
            mono[part] = block[part, int((energies >= energies.max() / 2).argmax())]
    return mono


def _store(blocks: Iterable[NDArray[np.float32]]) -> Path:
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
