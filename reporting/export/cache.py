"""Stored exports: a folder each, named by a hash of everything that affects the program."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import TypeAdapter

from reporting.errors import ReportError
from reporting.export.recipe import DATA_SUFFIX, PROGRAM, Recipe
from reporting.files import sha256_of
from reporting.paths import cache_folder
from reporting.results import Export, VariantResult

_RECORD = "entry.json"
_UNFINISHED = ".partial"


@dataclass(frozen=True)
class _Record:
    variant: str
    model: str
    files: dict[str, str]
    export: Export


_RECORDS = TypeAdapter(_Record)


@dataclass(frozen=True)
class Entry:
    key: str
    variant: str
    model: str
    size_bytes: int
    last_used: datetime


def key_of(recipe: Recipe, model_fingerprint: str, exporter: Mapping[str, str]) -> str:
    return hashlib.sha256(
        json.dumps([asdict(recipe), model_fingerprint, exporter], sort_keys=True).encode()
    ).hexdigest()[:24]


def try_lock(key: str) -> BaseFileLock | None:
    """Held while an entry is checked, built or removed. The system releases it if the holder is killed."""
    lock = FileLock(cache_folder("exports") / f"{key}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


def is_stored(key: str) -> bool:
    return (cache_folder("exports") / key).is_dir()


def lookup(key: str) -> Export | None:
    """None if the entry is absent, or if any of its bytes has changed."""
    folder = cache_folder("exports") / key
    try:
        record = _RECORDS.validate_json((folder / _RECORD).read_bytes())
        if any(sha256_of(folder / name) != digest for name, digest in record.files.items()):
            return None
    except (OSError, ValueError):
        return None
    os.utime(folder)
    return record.export


def scratch_folder(key: str) -> Path:
    """Empty, whatever a killed run or a damaged entry left."""
    _delete(key)
    folder = cache_folder("exports") / (key + _UNFINISHED)
    folder.mkdir()
    return folder


def commit(scratch: Path, export: Export, variant: str, model: str) -> Export:
    files = [scratch / PROGRAM, *scratch.glob(f"*{DATA_SUFFIX}")]
    digests = {file.name: sha256_of(file) for file in files}
    export.sha256, export.size_bytes = digests[PROGRAM], sum(file.stat().st_size for file in files)
    (scratch / _RECORD).write_bytes(_RECORDS.dump_json(_Record(variant, model, digests, export)))
    scratch.rename(scratch.with_name(export.key))
    return export


def ready_files(program: Path) -> tuple[Path, Path | None]:
    """A ready program's weights are in the .ptd of the same name, or in the one that upstream's CUDA export writes."""
    candidates = (program.with_suffix(DATA_SUFFIX), program.with_name(f"aoti_cuda_blob{DATA_SUFFIX}"))
    return program, next((file for file in candidates if file.is_file()), None)


def program_files(variant: VariantResult) -> tuple[Path, Path | None]:
    if ready := variant.options.get("program"):
        return ready_files(Path(ready))
    folder = cache_folder("exports") / variant.export.key if variant.export else None
    if folder is None or not (folder / PROGRAM).is_file():
        raise ReportError(f"The export of {variant.name} is no longer in the cache. Run again to rebuild it.")
    return folder / PROGRAM, next(folder.glob(f"*{DATA_SUFFIX}"), None)


def list_entries() -> list[Entry]:
    entries = []
    for folder in filter(Path.is_dir, cache_folder("exports").iterdir()):
        try:
            record = _RECORDS.validate_json((folder / _RECORD).read_bytes())
            variant, model = record.variant, record.model
        except (OSError, ValueError):
            variant, model = "(unfinished or damaged)", ""
        size = sum(file.stat().st_size for file in folder.iterdir())
        used = datetime.fromtimestamp(folder.stat().st_mtime, UTC)
        entries.append(Entry(folder.name.removesuffix(_UNFINISHED), variant, model, size, used))
    return sorted(entries, key=lambda entry: entry.last_used, reverse=True)


def remove(entry: Entry) -> bool:
    """False if another run is building or checking it."""
    lock = try_lock(entry.key)
    if lock is None:
        return False
    try:
        _delete(entry.key)
    finally:
        lock.release()
    return True


def _delete(key: str) -> None:
    for name in (key, key + _UNFINISHED):
        shutil.rmtree(cache_folder("exports") / name, ignore_errors=True)
