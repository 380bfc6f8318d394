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


def cache() -> Cache:
    audio = _audio_files()
    exports = sorted(list_entries(), key=lambda entry: entry.last_used, reverse=True)
    return Cache(cache_folder("exports").parent, exports, len(audio), sum(file.stat().st_size for file in audio))


def prune(older_than_days: float = 0) -> int:
    """Removes exports and decoded audio not used for that long, and returns the bytes freed. Exports in use stay."""
    now, age = datetime.now(UTC), timedelta(days=min(older_than_days, timedelta.max.days))
    entries = [entry for entry in list_entries() if now - entry.last_used.astimezone(UTC) >= age]
    removed = [entry for entry in entries if remove(entry)]
    freed = sum(entry.size_bytes for entry in removed)
    for file in _audio_files():
        status = file.stat()
        if now.timestamp() - max(status.st_atime, status.st_mtime) >= age.total_seconds():
            file.unlink(missing_ok=True)
            freed += status.st_size
    return freed


def _audio_files() -> list[Path]:
    return [file for file in cache_folder("audio").rglob("*") if file.is_file() and not file.name.startswith(".")]
