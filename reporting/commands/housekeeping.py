"""What the cache holds, and pruning it."""

import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from reporting.export.cache import Entry, list_entries, remove
from reporting.system.environments.managed import Stored, list_environments, prune_environments
from reporting.system.leases import held_by_others
from reporting.system.paths import cache_folder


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
    root, audio = cache_folder("exports").parent, _files(cache_folder("audio"))
    known = ("exports", "audio", "environments", "leases")
    parts = [part for part in sorted(root.iterdir()) if part.is_dir() and part.name not in known]
    others = {part.name: _size(_files(part)) for part in parts}
    return Cache(root, list_entries(), len(audio), _size(audio), others, list_environments())


def prune(older_than_days: float = 0) -> int:
    """Removes exports, calibrations, environments and decoded audio not used for that long. Returns the bytes freed.

    What another living process has used stays.
    """
    now, age = datetime.now(UTC), timedelta(days=min(older_than_days, timedelta.max.days))
    entries = [entry for entry in list_entries() if now - entry.last_used.astimezone(UTC) >= age]
    freed, exports = prune_environments(now, age), cache_folder("exports")
    with held_by_others() as held:
        freed += sum(entry.size_bytes for entry in entries if exports / entry.key not in held and remove(entry))
        for folder in cache_folder("calibration").iterdir():
            if folder not in held and now.timestamp() - folder.stat().st_mtime >= age.total_seconds():
                freed += _size(_files(folder))
                shutil.rmtree(folder, ignore_errors=True)
        for file in _files(cache_folder("audio")):
            status = file.stat()
            if file not in held and now.timestamp() - max(status.st_atime, status.st_mtime) >= age.total_seconds():
                file.unlink(missing_ok=True)
                freed += status.st_size
    return freed


def _files(folder: Path) -> list[Path]:
    return [file for file in folder.rglob("*") if file.is_file() and not file.name.startswith(".")]


def _size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)
