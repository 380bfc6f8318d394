"""Hashing and all-or-nothing writes."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
_SOURCE_SUFFIXES = (".py", ".fbs", ".yaml")
_SKIPPED_FOLDERS = {"__pycache__", "test", "tests", "third-party", "runtime"}


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def hash_sources(folders: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for folder in folders:
        for parent, children, files in os.walk(folder, followlinks=True):
            children[:] = sorted(set(children) - _SKIPPED_FOLDERS)
            for file in (Path(parent, name) for name in sorted(files) if name.endswith(_SOURCE_SUFFIXES)):
                digest.update(file.relative_to(folder).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()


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
