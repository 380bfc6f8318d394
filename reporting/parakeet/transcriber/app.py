"""The class that an app imports."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryFile
from typing import Any

from numpy.typing import NDArray

from reporting.parakeet.inference import Engine, infer
from reporting.parakeet.text import Vocabulary
from reporting.parakeet.transcriber.audio import array_blocks, mixed, read_blocks
from reporting.parakeet.transcriber.recording import Audio, Transcript, transcribe
from reporting.results.spans import SAMPLE_RATE, TimedWord
from reporting.system.errors import BadInput, MissingRequirement, ReportError


class Transcriber:
    """Loads a shipped folder's model once, for any number of recordings. Call it from one thread at a time.

    `folder` is by default the one that this package lies in, and `threads` every core that the process may use.
    `library` is a shared library that gives ExecuTorch the program's backend.
    """

    def __init__(
        self, folder: str | Path | None = None, *, threads: int | None = None, library: str | Path | None = None
    ) -> None:
        folder = Path(folder or Path(__file__).resolve().parents[1])
        with _loading(folder):
            shipped = json.loads((folder / "decoding.json").read_bytes())
            self._longest: int = shipped["max_samples"]
            self._vocabulary = Vocabulary(folder / "tokenizer.json")
            open_engine, device = resolve_name(shipped["engine"]), shipped["device"]
        choosing = resolve_name(device["chosen_by"])(device["name"], device["kind"]) if device else nullcontext()
        with choosing, _loading(folder):
            self._engine: Engine = open_engine(folder / shipped["program"], threads, Path(library) if library else None)

    def transcribe(
        self,
        audio: str | os.PathLike[str] | NDArray[Any],
        sample_rate: int = SAMPLE_RATE,
        *,
        retry: bool = True,
        progress: Callable[[float], None] | None = None,
    ) -> Transcript:
        """A file in any common format, or an array of [samples] or [samples, channels] at `sample_rate`.

        With `retry`, speech that got no words is decoded again alone. `progress` is told the seconds done.
        """
        if isinstance(audio, str | os.PathLike):
            blocks: Iterator[Audio] = map(mixed, read_blocks(Path(audio)))
        else:
            blocks = array_blocks(audio, sample_rate)
        return transcribe(self.recognize, blocks, self._longest, retry, progress)

    def recognize(self, audio: Audio) -> list[TimedWord]:
        """One call of the model, on 16 kHz mono samples."""
        if len(audio) > self._longest:
            raise BadInput(f"One call takes at most {self._longest:,} samples. Use `transcribe` for more.")
        inference = infer(self._engine, audio)
        if not inference.finite:
            raise ReportError("The model's outputs hold NaN or infinity on this device, so its words would be wrong.")
        return self._vocabulary.words(inference.tokens, len(audio) / SAMPLE_RATE)


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    """Runtimes log to stderr from native code as they load. That log is kept, and shown only if loading fails."""
    sys.stderr.flush()
    with TemporaryFile() as log:
        stderr = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield
        except ReportError:
            raise
        except ImportError as error:
            raise MissingRequirement(f"{error}. Run: pip install -r {folder / 'requirements.txt'}") from error
        except Exception as error:
            log.seek(0)
            said = log.read()[-2000:].decode(errors="replace")
            raise ReportError(f"The model in {folder} does not load: {error}\n{said}".strip()) from error
        finally:
            sys.stderr.flush()
            os.dup2(stderr, 2)
            os.close(stderr)
