"""What to measure and how often: the parameters that matter here, as plain data that a bundle can carry."""

import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reporting.backends.contract.job import Job
from reporting.parakeet.transcriber.windows import bounds
from reporting.results.schema import SAMPLE_RATE, Clip
from reporting.results.spans import SAMPLE_BYTES
from reporting.system.errors import ReportError


def wav_header(samples: int) -> bytes:
    """Makes raw 16 kHz mono float32 a WAV file. The standard library writes only integer ones."""
    size = min(samples * SAMPLE_BYTES, 2**32 - 40)
    layout = struct.pack("<HHIIHH", 3, 1, SAMPLE_RATE, SAMPLE_RATE * SAMPLE_BYTES, SAMPLE_BYTES, 32)
    return struct.pack("<4sI8sI16s4sI", b"RIFF", size + 36, b"WAVEfmt ", len(layout), layout, b"data", size)


@dataclass(frozen=True, kw_only=True)
class Window:
    """The part of a clip that one call takes."""

    file: str
    offset: int
    """In bytes."""
    samples: int

    @property
    def seconds(self) -> float:
        return self.samples / SAMPLE_RATE

    def read(self) -> NDArray[np.float32]:
        audio = np.fromfile(self.file, "<f4", count=self.samples, offset=self.offset)
        if len(audio) != self.samples:
            raise ReportError(f"The decoded audio in {Path(self.file).name} is cut short.")
        return audio


@dataclass(kw_only=True)
class Plan:
    """The settings are those of `Params`."""

    jobs: list[Job] = field(default_factory=list)
    device: str = "hardware"
    gpu: str | None = None
    max_seconds: float = 35
    repeats: int = 10
    processes: int = 3
    sampling_seconds: float = 0
    contest: bool = False
    latency_tolerance: float = 0.05
    """`gate.latency`."""
    decide_seconds: float | None = None
    seed: int = 0
    warmup: int = 1
    threads: int | None = None
    timeout: float = 600
    profile: bool = False
    decode: bool = True
    """False for random weights, whose tokens mean nothing."""
    tokenizer: str = ""
    audio: dict[str, str] = field(default_factory=dict)
    """16 kHz mono float32 files, by the clip's sha256."""
    header_bytes: int = 0
    paths: dict[str, list[str | None]] = field(default_factory=dict)
    """What each model's reference recorded of each window, by WEIGHTS/SHA256. It is filled in while measuring."""

    def tokenizer_of(self, job: Job) -> Path:
        return Path(job.tokenizer or self.tokenizer)

    def windows(self, clip: Clip) -> list[Window]:
        return [
            Window(file=self.audio[clip.sha256], offset=self.header_bytes + start * SAMPLE_BYTES, samples=end - start)
            for start, end in bounds(clip.cuts, clip.overlaps, clip.samples)
        ]

    def shares(self) -> list[range]:
        """The rounds of each process."""
        count = min(self.processes, self.repeats)
        return [range(index * self.repeats // count, (index + 1) * self.repeats // count) for index in range(count)]
