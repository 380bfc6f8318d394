"""Which entries of the cache a living process uses, so that pruning leaves them.

Each process keeps a list of its entries, beside a lock that the system releases when the process ends, however it ends.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from reporting.system.ownership import own_cache_entries
from reporting.system.paths import cache_folder

_OWN = secrets.token_hex(8)


def hold(*entries: Path) -> None:
    """Keeps other processes from pruning these until this one ends. Call it before looking whether they exist."""
    folder = cache_folder("leases")
    with FileLock(folder / "gate"):
        _own_lock(folder)
        with (folder / f"{_OWN}.list").open("a", encoding="utf-8") as listing:
            # Relative to the cache, which two processes may reach by different paths.
            listing.writelines(f"{entry.parent.name}/{entry.name}\n" for entry in entries)


@contextmanager
def held_by_others() -> Iterator[set[Path]]:
    """No process can take a new lease until the block ends, so whatever is not held can be deleted inside it."""
    folder, names = cache_folder("leases"), set()
    with FileLock(folder / "gate"):
        for listing in own_cache_entries("leases"):
            lock = listing.with_suffix(".lock")
            if listing.stem == _OWN:
                continue
            try:
                with FileLock(lock, blocking=False):
                    listing.unlink()
                lock.unlink(missing_ok=True)
            except Timeout:
                names.update(listing.read_text(encoding="utf-8").splitlines())
        yield {folder.parent / name for name in names}


@cache
def _own_lock(folder: Path) -> BaseFileLock:
    lock = FileLock(folder / f"{_OWN}.lock", thread_local=False)
    lock.acquire()
    return lock
