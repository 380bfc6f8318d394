"""Any recording to blocks of 16 kHz float32 samples, through PyAV."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from reporting.results.spans import SAMPLE_RATE
from reporting.system.errors import BadInput, refuse_lfs_pointer

RATES = range(4_000, 768_001)
# Only formats that hold their own audio: a playlist would make FFmpeg open other files and URLs.
_CONTAINERS = (
    "wav,w64,flac,mp3,ogg,mov,matroska,aac,aiff,caf,au,asf,amr,ac3,eac3,wv,ape,tta,nistsphere,voc,avi,flv,mpeg,mpegts"
)
_OPTIONS = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
# Tags are often not UTF-8. PyAV 19 takes them as they are, and no longer has the option.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
# Float files at the scale of 32-bit integers exist. Beyond that, the spectrogram's squares overflow.
_LOUDEST = 2.0**32
_MP3_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
# The largest frame, so at most an instant of sound.
_MP3_STRAY_BYTES = 1441
# A program that writes WAV to a pipe cannot know the length, and states zero or a huge one.
_PIPED_WAV_BYTES = 10**9
# More is an array with its axes the other way round.
_MOST_CHANNELS = 64
_MIXING_STEP = SAMPLE_RATE // 20


def read_blocks(path: Path) -> Generator[NDArray[np.float32], None, None]:
    """Blocks of [samples, channels]."""
    with opened(path) as container:
        total = 0
        for block in _resampled(_frames(container), path):
            total += len(block)
            yield block
        if total == 0:
            raise BadInput(f"{path} has no samples: it is cut short or not audio.")
        # FLAC states its exact length, and a download that stopped between frames decodes without an error.
        stated = stated_seconds(container)
        if container.format.name == "flac" and total / SAMPLE_RATE < stated - 0.05:
            raise BadInput(f"{path} is cut short: it holds {total / SAMPLE_RATE:.2f} s of {stated:.2f} s.")


def array_blocks(samples: NDArray[Any], rate: int) -> Iterator[NDArray[np.float32]]:
    """Mono blocks of an array of [samples] or [samples, channels]."""
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi" or samples[:1].size > _MOST_CHANNELS:
        raise BadInput(
            f"The audio is {samples.dtype} of shape {samples.shape}. "
            "Give floats or signed integers, as [samples] or [samples, channels]."
        )
    full_scale = -float(np.iinfo(samples.dtype).min) if samples.dtype.kind == "i" else 1.0

    def frames() -> Iterator[av.AudioFrame]:
        for start in range(0, len(samples), SAMPLE_RATE):
            block = (samples[start : start + SAMPLE_RATE] / full_scale).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(mixed(block.reshape(len(block), -1))[None], "flt", "mono")
            frame.sample_rate = rate
            yield frame

    return (block[:, 0] for block in _resampled(frames(), "The audio"))


def mixed(block: NDArray[np.float32]) -> NDArray[np.float32]:
    """The channels' mean, or one of them wherever they cancel, as a miswired cable makes them do."""
    mono: NDArray[np.float32] = block.mean(axis=1)
    for start in range(0, len(block) if block.shape[1] > 1 else 0, _MIXING_STEP):
        part = slice(start, start + _MIXING_STEP)
        # Variance, since a constant offset survives the mean and would pass for sound.
        energies = block[part].var(axis=0, dtype=np.float64)
        if mono[part].var(dtype=np.float64) * block.shape[1] ** 2 < 0.05 * energies.sum():
            mono[part] = block[part, int((energies >= energies.max() / 2).argmax())]
    return mono


def stated_seconds(container: InputContainer) -> float:
    """0 where the file does not say."""
    return (container.duration or 0) / av.time_base


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    unexplained = 0
    for packet in container.demux(container.streams.audio[0]):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            # Joined and padded MP3 files hold tags and filler among their frames. Much of anything else is lost audio.
            content = bytes(packet)
            if not content.startswith(_MP3_TAGS):
                unexplained += len(content.lstrip(content[:1]))
            if container.format.name != "mp3" or unexplained > _MP3_STRAY_BYTES:
                raise


def _resampled(frames: Iterator[av.AudioFrame], name: Path | str) -> Iterator[NDArray[np.float32]]:
    done = 0
    # Joined MP3 and Ogg files may change format midway, and a resampler takes one format.
    for (rate, _, _), alike in groupby(frames, key=_format_of):
        if rate not in RATES:
            raise BadInput(f"{name}: its sample rate of {rate} Hz is outside {RATES[0]:,} to {RATES[-1]:,} Hz.")
        resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE, frame_size=SAMPLE_RATE)
        for frame in chain(alike, [None]):
            for resampled in resampler.resample(frame):
                block = np.asarray(resampled.to_ndarray(), np.float32).reshape(resampled.samples, -1)
                if not (valid := (np.abs(block) <= _LOUDEST).all(axis=1)).all():
                    at = (done + int(valid.argmin())) / SAMPLE_RATE
                    raise BadInput(f"{name} has a non-finite (NaN or infinite) or out-of-range sample at {at:.2f} s.")
                done += len(block)
                yield block


def _format_of(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    try:
        _check_file(path)
        # FFmpeg gets an open file, so that it never reads a name as a URL.
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=_OPTIONS, **_ANY_TAGS) as container,
        ):
            if not container.streams.audio:
                raise BadInput(f"{path} has no audio track.")
            yield container
    except (av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadInput(f"{path} is damaged, cut short or not audio in a supported format ({cause}).") from error
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error


def _check_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise BadInput(f"{path} is not a file.")
    if size == 0:
        raise BadInput(f"{path} is empty (0 bytes).")
    with path.open("rb") as file:
        start = file.read(32)
    stated = int.from_bytes(start[4:8], "little")
    if start.startswith(b"RIFF") and size + 1024 < stated < _PIPED_WAV_BYTES:
        raise BadInput(f"{path} is cut short: it holds {size:,} of the {stated + 8:,} bytes that its header states.")
    refuse_lfs_pointer(path)
