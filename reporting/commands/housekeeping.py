"""What the cache holds, and pruning it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from reporting.export.cache import Entry, list_entries, remove
from reporting.paths import cache_folder


@dataclass(frozen=True)
class Cache:
    folder: Path
    exports: list[Entry]
    audio_files: int
    audio_bytes: int
    """Decoded audio."""
    other_bytes: dict[str, int]
    """By subfolder, such as downloaded corpora. Pruning leaves them."""


def cache() -> Cache:
    root, audio = cache_folder("exports").parent, _files(cache_folder("audio"))
    others = [part for part in sorted(root.iterdir()) if part.is_dir() and part.name not in ("exports", "audio")]
    return Cache(root, list_entries(), len(audio), _size(audio), {part.name: _size(_files(part)) for part in others})


def prune(older_than_days: float = 0) -> int:
    """Removes exports and decoded audio not used for that long, and returns the bytes freed. Exports in use stay."""
    now, age = datetime.now(UTC), timedelta(days=min(older_than_days, timedelta.max.days))
    entries = [entry for entry in list_entries() if now - entry.last_used.astimezone(UTC) >= age]
    removed = [entry for entry in entries if remove(entry)]
    freed = sum(entry.size_bytes for entry in removed)
    for file in _files(cache_folder("audio")):
        status = file.stat()
        if now.timestamp() - max(status.st_atime, status.st_mtime) >= age.total_seconds():
            file.unlink(missing_ok=True)
            freed += status.st_size
    return freed


def _files(folder: Path) -> list[Path]:
    return [file for file in folder.rglob("*") if file.is_file() and not file.name.startswith(".")]


def _size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)
