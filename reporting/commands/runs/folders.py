"""An output folder: one writer at a time, and earlier output moved aside instead of overwritten."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from reporting.results.store import load_results
from reporting.system.errors import BadInput
from reporting.system.files import write_text
from reporting.system.notices import notice
from reporting.system.paths import cache_folder

Kind = Literal["run", "comparison", "site", "bundle", "shipment"]

MARKER = ".parakeet-report"
_LOCK = f"{MARKER}.lock"
REPORT_FILES = ("report.html", "results.json", "summary.md", "junit.xml", "results.csv")
# The verdict comes first, so that it is the first thing to leave.
RUN_ENTRIES = (*REPORT_FILES, "params.yaml", "notebooks", "stages", "logs", "environments")
_STAGING = ".staging"


class OutputFolder:
    """The marker file lists the entries that this tool wrote. No other entry is ever touched."""

    def __init__(self, path: Path, kind: Kind, entries: list[str]) -> None:
        self.path, self.kind = path, kind
        self._moved: dict[Path, Path] = {}
        self._entries: list[str] = []
        self.own(entries)
        shutil.rmtree(path / _STAGING, ignore_errors=True)  # What a killed command left.

    def own(self, entries: Iterable[str]) -> None:
        self._entries = list(dict.fromkeys([*self._entries, *entries]))
        write_text(self.path / MARKER, json.dumps({"kind": self.kind, "entries": self._entries}))

    def set_aside(self) -> Path | None:
        """Moves earlier output into a hidden sibling, which uploads and globs leave out."""
        for scratch in self.path.glob(".*.partial"):
            if scratch.name[1:].rsplit(".", 2)[0] in self._entries:
                scratch.unlink()
        present = {entry.name for entry in self.path.iterdir()}
        earlier = [self.path / name for name in self._entries if name in present]
        if not earlier:
            return None
        archive = self._new_archive()
        for entry in earlier:
            self._moved[entry] = Path(shutil.move(entry, archive / entry.name))
        self._entries = []
        self.own(RUN_ENTRIES if self.kind == "run" else ())
        notice(f"Moved the earlier {self.kind} to {archive}")
        return archive

    def follow(self, path: Path) -> Path:
        """Where an input lies now, given that it may have been moved aside."""
        real = path.expanduser().resolve()
        for old, new in self._moved.items():
            if real.is_relative_to(old):
                return new / real.relative_to(old)
            if real == self.path:
                return new.parent
        return path

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder, whose entries are published only if the block completes."""
        scratch = self.path / _STAGING
        scratch.mkdir()
        try:
            yield scratch
            names = sorted(entry.name for entry in scratch.iterdir())
            if taken := [name for name in names if os.path.lexists(self.path / name)]:
                raise BadInput(f"{self.path} holds another {taken[0]}, which was left alone. Choose another --out.")
            self.own(names)
            for name in names:
                (scratch / name).rename(self.path / name)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _new_archive(self) -> Path:
        beside = os.access(self.path.parent, os.W_OK)
        root = self.path.parent / f".{self.path.name}.earlier" if beside else cache_folder("earlier")
        root.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=f"{datetime.now(UTC):%Y%m%d-%H%M%S}-", dir=root))


@contextmanager
def claim(path: Path, kind: Kind) -> Iterator[OutputFolder]:
    """Locks `path`, which has to be new, empty, or earlier output of the same kind."""
    folder = path.expanduser().resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _refuse_foreign(folder, kind)
        (folder / MARKER).touch()
        lock = FileLock(folder / _LOCK, blocking=False).acquire()
    except Timeout:
        raise BadInput(f"Another command is writing to {path}. Wait for it, or choose another --out.") from None
    except OSError as error:
        reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise BadInput(f"Cannot write to the folder {path}: {reason}. Choose another --out.") from error
    with lock:
        held, entries = _read_marker((folder / MARKER).read_text(encoding="utf-8"))
        if held not in (None, kind) and any((folder / name).exists() for name in entries):
            raise BadInput(f"{path} holds a {held}, so a {kind} cannot go there. Choose another --out.")
        yield OutputFolder(folder, kind, list(RUN_ENTRIES) if kind == "run" else entries)


def _refuse_foreign(folder: Path, kind: Kind) -> None:
    names = sorted(entry.name for entry in folder.iterdir() if entry.name not in (".gitkeep", _LOCK))
    if not names or MARKER in names:
        return
    if kind == "run" and "results.json" in names:
        # Artifact uploads drop hidden files, so a run is also known by its results.
        with suppress(BadInput):
            load_results(folder)
            return
    raise BadInput(f"{folder} holds other files, such as {names[0]}, and was left alone. Choose a new or empty --out.")


def _read_marker(text: str) -> tuple[str | None, list[str]]:
    try:
        record = json.loads(text)
        return record["kind"], list(record["entries"])
    except (ValueError, KeyError, TypeError):
        return None, []
