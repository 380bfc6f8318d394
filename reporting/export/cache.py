"""Stored exports: a folder each, named by a hash of everything that affects the program."""

import hashlib
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import TypeAdapter

from reporting.backends.contract.recipe import Recipe
from reporting.backends.contract.variant import options_of
from reporting.backends.executorch.delegate import DATA_SUFFIX
from reporting.backends.registry import backend_named
from reporting.results.schema import Export, VariantResult
from reporting.system.errors import BadInput, ReportError
from reporting.system.files import hash_of, read_stored, sha256_of, size_of
from reporting.system.leases import hold
from reporting.system.ownership import own_cache_entries
from reporting.system.paths import cache_folder
from reporting.system.privacy import clean_logs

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
class StoredExport:
    key: str
    variant: str
    model: str
    size_bytes: int
    last_used: datetime


def key_of(recipe: Recipe, model_fingerprint: str, exporter: Mapping[str, str]) -> str:
    return hash_of([asdict(recipe), model_fingerprint, exporter])[:24]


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
    """None if the entry is absent, or if any of its bytes has changed. From now on, pruning leaves it."""
    hold(folder := cache_folder("exports") / key)
    try:
        record = _RECORDS.validate_json(read_stored(folder / _RECORD))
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


def commit(scratch: Path, export: Export, variant: VariantResult, model: str) -> Export:
    files = _files_in(scratch, variant)
    digests = {file.name: sha256_of(file) for file in files}
    export.sha256, export.size_bytes = _joined(list(digests.values())), sum(file.stat().st_size for file in files)
    clean_logs(scratch)
    (scratch / _RECORD).write_bytes(_RECORDS.dump_json(_Record(variant.name, model, digests, export)))
    scratch.rename(scratch.with_name(export.key))
    return export


def export_files(variant: VariantResult) -> list[Path]:
    """The program first."""
    if ready := options_of(variant).program:
        program, names = Path(ready), backend_named(variant.backend).files[1:]
        candidates = (program.with_suffix(DATA_SUFFIX), *(program.with_name(name) for name in names))
        return [program, *[file for file in candidates if file.is_file()][:1]]
    files = _files_in(cache_folder("exports") / variant.export.key, variant) if variant.export else []
    if not files or not files[0].is_file():
        raise ReportError(f"The export of {variant.name} is no longer in the cache. Run again to rebuild it.")
    return files


def identity(files: Sequence[Path]) -> str:
    """An export's hash, from all of its files with the program first. For one file, it is that file's sha256."""
    return _joined([sha256_of(file) for file in files])


def _joined(digests: list[str]) -> str:
    return digests[0] if len(digests) == 1 else hashlib.sha256(" ".join(digests).encode()).hexdigest()


def measured_files(variant: VariantResult) -> list[Path]:
    """The same as `export_files`, but only while every byte of them is what the run measured."""
    export, ready = variant.export, options_of(variant).program
    if ready:
        found = identity(export_files(variant)) if Path(ready).is_file() else None
    else:
        found = stored.sha256 if export and (stored := lookup(export.key)) else None
    if not export or found != export.sha256:
        where = ready or "this machine's cache"
        raise BadInput(f"The export of {variant.name} in {where} is gone, or is not the one measured. Run again.")
    return export_files(variant)


def program_files(variant: VariantResult) -> tuple[Path, Path | None]:
    """The program, and the .ptd with its weights if there is one."""
    program, *others = export_files(variant)
    return program, next((file for file in others if file.suffix == DATA_SUFFIX), None)


def _files_in(folder: Path, variant: VariantResult) -> list[Path]:
    program, *patterns = backend_named(variant.backend).files
    beside = sorted(file for pattern in patterns for file in folder.glob(pattern))
    return list(dict.fromkeys([folder / program, *beside]))


def stored_exports() -> list[StoredExport]:
    entries = []
    for folder in own_cache_entries("exports"):
        try:
            record = _RECORDS.validate_json(read_stored(folder / _RECORD))
            variant, model = record.variant, record.model
        except (OSError, ValueError):
            variant, model = "(unfinished or damaged)", ""
        size = size_of(folder)
        used = datetime.fromtimestamp(folder.stat().st_mtime, UTC)
        entries.append(StoredExport(folder.name.removesuffix(_UNFINISHED), variant, model, size, used))
    return sorted(entries, key=lambda entry: entry.last_used, reverse=True)


def remove(entry: StoredExport) -> bool:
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
