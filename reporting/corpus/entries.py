"""A corpus as listed, before any decoding: recordings with their references, ids and subset."""

import gzip
import zlib
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

from reporting.system.errors import BadInput

LFS_POINTER = "version https://git-lfs"
MAX_CLIPS = 2_000_000
MAX_PROBLEMS = 20
MAX_MANIFEST_BYTES = 10**9


class Embedded(NamedTuple):
    """Where a Parquet file holds a recording."""

    column: str
    row: int


class Excerpt(NamedTuple):
    """A part of a recording, as its manifest gives it. With no end, it runs to the recording's."""

    start: float
    end: float | None
    in_samples: bool = False
    """At the recording's own rate, and not in seconds."""
    may_be_cut: bool = False
    """Some corpora publish each excerpt as a file, and keep the times that it had in the long recording."""


class Entry(NamedTuple):
    path: Path
    reference: str | None = None
    language: str | None = None
    excerpt: Excerpt | None = None
    channel: int | None = None
    """Counted from 0, where each speaker has their own."""
    embedded: Embedded | None = None
    stated_seconds: float | None = None
    name: str = ""
    """The corpus's own id for it."""
    split: str = ""
    origin: str = ""
    """The manifest and line that listed it, as a prefix for messages."""


class Problems(list[str]):
    """Gathers faults so that they are reported together, and stops early when there are many."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        """What is no fault, but may not be what the user meant."""

    def add(self, problem: str) -> None:
        self.append(problem)
        if len(self) >= MAX_PROBLEMS:
            self.append(f"Stopped after {MAX_PROBLEMS} problems.")
            self.refuse()

    def refuse(self) -> None:
        if self:
            raise BadInput(printable("\n".join(self)))


def printable(text: str) -> str:
    """File names and JSON can hold lone surrogates, which no report could store."""
    return text.encode(errors="replace").decode()


def as_reference(text: str) -> str | None:
    """Blank text is no reference: manifests use it as a placeholder."""
    return printable(" ".join(text.split())) or None


def read_lines(file: Path, max_bytes: int = MAX_MANIFEST_BYTES) -> Generator[str, None, None]:
    try:
        if not file.is_file():
            raise BadInput(f"{file} is not a file.")
        with (gzip.open if file.suffix.lower() == ".gz" else open)(file, "rt", encoding="utf-8-sig") as lines:
            size, read = file.stat().st_size, 0
            while size <= max_bytes and read <= max_bytes:
                if not (line := lines.readline(max_bytes + 1)):
                    return
                if "\0" in line:
                    raise UnicodeError
                if not read and line.startswith(LFS_POINTER):
                    raise BadInput(f"{file} is a Git LFS pointer. Fetch the file with `git lfs pull`.")
                read += len(line)
                # Files joined with cat keep each part's byte order mark.
                yield line.lstrip("\ufeff")
        raise BadInput(f"{file} is larger than the limit of {max_bytes // 10**6:,} MB.")
    except UnicodeError as error:
        raise BadInput(f"{file} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, CSV UTF-8).") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput(f"{file} is cut short or is not a gzip file ({error}).") from error
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.") from error
