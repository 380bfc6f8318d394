"""What the cache holds, and pruning it."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path

from reporting.export.cache import StoredExport, remove, stored_exports
from reporting.system.files import size_of
from reporting.system.leases import held_by_others
from reporting.system.ownership import own_cache_entries
from reporting.system.paths import cache_folder

_OTHER_PARTS = ("calibration", "corpora", "earlier", "hashes", "models", "tuning")


@dataclass(frozen=True)
class StoredEnvironment:
    folder: Path
    size_bytes: int
    last_used: datetime
    finished: bool


@dataclass(frozen=True)
class Cache:
    folder: Path
    exports: list[StoredExport]
    audio_files: int
    audio_bytes: int
    """Decoded audio."""
    other_bytes: dict[str, int]
    """By subfolder, such as downloaded corpora. Pruning leaves all but `calibration`."""
    environments: list[StoredEnvironment]


def cache() -> Cache:
    root, audio = cache_folder("exports").parent, own_cache_entries("audio")
    others = {name: size_of(root / name) for name in _OTHER_PARTS if (root / name).is_dir()}
    environments = [
        StoredEnvironment(path, size_of(path), _last_used(path), (path / "python").exists())
        for path in sorted(own_cache_entries("environments"), key=_last_used, reverse=True)
    ]
    return Cache(root, stored_exports(), len(audio), sum(map(size_of, audio)), others, environments)


def prune(older_than_days: float = 0) -> int:
    """Removes exports, calibrations, environments and decoded audio not used for that long. Returns the bytes freed.

    What another living process has used stays, and so does whatever the tool did not make.
    """
    now, age = datetime.now(UTC), timedelta(days=min(older_than_days, timedelta.max.days))
    entries = [entry for entry in stored_exports() if now - entry.last_used.astimezone(UTC) >= age]
    with held_by_others() as held:
        unused = (entry for entry in entries if cache_folder("exports") / entry.key not in held)
        freed = sum(entry.size_bytes for entry in unused if remove(entry))
        for path in chain(*map(own_cache_entries, ("environments", "calibration", "audio"))):
            if path not in held and now - _last_used(path) >= age:
                freed += size_of(path)
                if path.parent.name == "environments":
                    # The launcher goes first, so that an interrupted removal leaves an unfinished environment.
                    (path / "python").unlink(missing_ok=True)
                    Path(f"{path}.log").unlink(missing_ok=True)
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    return freed


def _last_used(path: Path) -> datetime:
    status = path.stat()
    return datetime.fromtimestamp(status.st_mtime if path.is_dir() else max(status.st_atime, status.st_mtime), UTC)
