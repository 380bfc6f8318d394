"""Reads a corpus's text files, plain or gzipped, within stated limits."""

import gzip
import zlib
from collections.abc import Callable, Generator, Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from reporting.corpus.entries import MAX_CLIPS
from reporting.system.errors import BadInput, refuse_lfs_pointer

MAX_MANIFEST_BYTES = 10**9
MAX_LINE_BYTES = 20 * 10**6
MAX_REFERENCE_BYTES = 10**7


def read_lines(file: Path, max_bytes: int = MAX_MANIFEST_BYTES) -> Generator[str, None, None]:
    try:
        if not file.is_file():
            raise BadInput(f"{file} is not a file.")
        _require_text_within_limits(file, max_bytes, file.stat().st_mtime_ns)
        with _opener(file)(file, "rt", encoding="utf-8-sig") as lines:
            # Files joined with cat keep each part's byte order mark.
            yield from (line.lstrip("\ufeff") for line in lines)
    except UnicodeError as error:
        raise BadInput(f"{file} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, CSV UTF-8).") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput(f"{file} is cut short or is not a gzip file ({error}).") from error
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.") from error


def filled_lines(file: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its file and number as a prefix for messages."""
    return ((f"{file}, line {number}: ", line) for number, line in enumerate(read_lines(file), 1) if line.strip())


def _opener(file: Path) -> Callable[..., IO[Any]]:
    return gzip.open if file.suffix.lower() == ".gz" else open


@lru_cache(maxsize=64)
def _require_text_within_limits(file: Path, max_bytes: int, modified: int) -> None:
    """One quick pass before any parsing, since a small gzip file can unpack to anything. `modified` keys the cache."""
    refuse_lfs_pointer(file)
    size = newlines = returns = line = 0
    with _opener(file)(file, "rb") as stream:
        while block := stream.read(1 << 20):
            if b"\0" in block:
                raise UnicodeError
            size, newlines, returns = size + len(block), newlines + block.count(b"\n"), returns + block.count(b"\r")
            last_break = max(block.rfind(b"\n"), block.rfind(b"\r"))
            line = line + len(block) if last_break < 0 else len(block) - last_break - 1
            if size > max_bytes:
                raise BadInput(f"{file} holds more than the limit of {max_bytes // 10**6:,} MB of text.")
            if max(newlines, returns) > MAX_CLIPS:
                raise BadInput(f"{file} has more than the limit of {MAX_CLIPS:,} lines.")
            if line > MAX_LINE_BYTES:
                raise BadInput(f"{file} has a line past the limit of {MAX_LINE_BYTES // 10**6} MB. Give each clip one.")
