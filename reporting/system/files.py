"""Hashing, bounded reads and all-or-nothing writes."""

import errno
import hashlib
import json
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
MAX_STORED_BYTES = 500_000_000
_SOURCE_SUFFIXES = (".py", ".fbs", ".yaml")
_SKIPPED_FOLDERS = {"__pycache__", "test", "tests", "third-party", "runtime"}


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def hash_of(value: object) -> str:
    """Of JSON data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def hash_sources(folders: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for folder in folders:
        for parent, children, files in os.walk(folder, followlinks=True):
            children[:] = sorted(set(children) - _SKIPPED_FOLDERS)
            for file in (Path(parent, name) for name in sorted(files) if name.endswith(_SOURCE_SUFFIXES)):
                digest.update(file.relative_to(folder).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()


def size_of(path: Path) -> int:
    """Of a file, or of all that a folder holds, while another process may be deleting it."""
    total = 0
    for file in (
        [Path(parent, name) for parent, _, names in os.walk(path) for name in names] if path.is_dir() else [path]
    ):
        with suppress(OSError):
            total += file.lstat().st_size
    return total


def resolved(path: str | Path) -> Path:
    """With `~` and links followed. `Path.resolve` raises RuntimeError on a loop of links, and this leaves the loop to
    whatever opens the path."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


def read_stored(file: Path) -> bytes:
    """A file that the tool once wrote. One that would exhaust memory, or never end, raises OSError unread."""
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "it is not an ordinary file", str(file))
    if status.st_size > MAX_STORED_BYTES:
        sizes = f"it has {status.st_size / 1e6:,.0f} MB, and the limit is {MAX_STORED_BYTES / 1e6:.0f} MB"
        raise OSError(errno.EFBIG, sizes, str(file))
    return file.read_bytes()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` only if the block completes."""
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
