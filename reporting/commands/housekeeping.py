"""What the cache holds, and pruning it."""

import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from reporting.export.cache import Entry, list_entries, remove
from reporting.system.environments.managed import Stored, list_environments, prune_environments
from reporting.system.files import size_of
from reporting.system.leases import held_by_others
from reporting.system.ownership import own_cache_entries
from reporting.system.paths import cache_folder

_OTHER_PARTS = ("calibration", "corpora", "earlier", "hashes", "models", "tuning")


@dataclass(frozen=True)
class Cache:
    folder: Path
    exports: list[Entry]
    audio_files: int
    audio_bytes: int
    """Decoded audio."""
    other_bytes: dict[str, int]
    """By subfolder, such as downloaded corpora. Pruning leaves all but `calibration`."""
    environments: list[Stored] = field(default_factory=list)


def cache() -> Cache:
    root, audio = cache_folder("exports").parent, own_cache_entries("audio")
    others = {name: size_of(root / name) for name in _OTHER_PARTS if (root / name).is_dir()}
    return Cache(root, list_entries(), len(audio), sum(map(size_of, audio)), others, list_environments())


def prune(older_than_days: float = 0) -> int:
    """Removes exports, calibrations, environments and decoded audio not used for that long. Returns the bytes freed.

    What another living process has used stays, and so does whatever the tool did not make.
    """
    now, age = datetime.now(UTC), timedelta(days=min(older_than_days, timedelta.max.days))
    entries = [entry for entry in list_entries() if now - entry.last_used.astimezone(UTC) >= age]
    freed, exports = prune_environments(now, age), cache_folder("exports")
    with held_by_others() as held:
        freed += sum(entry.size_bytes for entry in entries if exports / entry.key not in held and remove(entry))
        for path in (*own_cache_entries("calibration"), *own_cache_entries("audio")):
            status = path.stat()
            used = status.st_mtime if path.is_dir() else max(status.st_atime, status.st_mtime)
            if path not in held and now.timestamp() - used >= age.total_seconds():
                freed += size_of(path)
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    return freed
