"""An output folder: one writer at a time, and earlier output moved aside instead of overwritten."""

import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from reporting.config.locations import project_root
from reporting.results.store import RECORDINGS, load_results, local_paths_file
from reporting.system.errors import BadInput
from reporting.system.files import read_stored, resolved, write_text
from reporting.system.ownership import is_own_run_entry
from reporting.system.paths import cache_folder
from reporting.system.terminal import notebook_shell, notice

Folder = str | Path
OutputKind = Literal["run", "report", "comparison", "site", "bundle", "shipment"]

MARKER = ".parakeet-report"
REPORT_FILES = ("report.html", "results.json", "summary.md", "junit.xml", "results.csv")
# The verdict comes first, so that it is the first thing to leave.
RUN_ENTRIES = (
    *REPORT_FILES,
    *("params.yaml", "notebooks", "stages", "logs", "environments"),
    *(local_paths_file(Path("results.json")).name, RECORDINGS),
)
_STAGING = f"{MARKER}.staging"
_ANOTHER = "Choose another output folder."


class OutputFolder:
    """The marker file lists the entries that this tool wrote. No other entry is ever touched."""

    def __init__(self, path: Path, kind: OutputKind, entries: list[str]) -> None:
        self.path, self.kind, self._entries = path, kind, entries
        shutil.rmtree(path / _STAGING, ignore_errors=True)  # What a killed command left.

    def own(self, names: Iterable[str]) -> None:
        """Reserves these names, unless something else has one of them."""
        new = [name for name in names if name not in self._entries]
        for name in new:
            if os.path.lexists(self.path / name):
                raise BadInput(
                    f"{self.path / name} was not written by parakeet-report, so it was left alone. "
                    "Move it, or choose another output folder."
                )
        self._entries += new
        write_text(self.path / MARKER, json.dumps({"kind": self.kind, "entries": self._entries}))

    def set_aside(self) -> Path | None:
        """Moves all earlier output into a hidden sibling, which uploads and globs leave out."""
        for scratch in self.path.glob(".*.partial"):
            if scratch.name[1:].rsplit(".", 2)[0] in self._entries:
                scratch.unlink()
        if archive := self._archive(self._entries):
            self._entries = []
            self.own(RUN_ENTRIES if self.kind == "run" else ())
            notice(f"Moved the earlier {self.kind} to {archive}")
        return archive

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder, whose entries are published only if the block completes. Those that they replace are moved
        aside, since the user may have edited them."""
        scratch = self.path / _STAGING
        scratch.mkdir()
        try:
            yield scratch
            names = sorted(entry.name for entry in scratch.iterdir())
            self.own(names)
            self._archive(names)
            for name in names:
                (scratch / name).rename(self.path / name)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _archive(self, names: list[str]) -> Path | None:
        present = {entry.name for entry in self.path.iterdir()}
        if not (earlier := [self.path / name for name in names if name in present]):
            return None
        beside = os.access(self.path.parent, os.W_OK)
        root = self.path.parent / f".{self.path.name}.earlier" if beside else cache_folder("earlier")
        root.mkdir(exist_ok=True)
        archive = Path(tempfile.mkdtemp(prefix=f"{datetime.now(UTC):%Y%m%d-%H%M%S}-", dir=root))
        for entry in earlier:
            shutil.move(entry, archive / entry.name)
        return archive


def _output_path(path: Folder) -> Path:
    """In a notebook a relative path starts at the project's folder, as the paths among its parameters do."""
    return resolved((project_root() if notebook_shell() else Path()) / os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def claim(path: Folder, kind: OutputKind, reserve: Collection[str] = RUN_ENTRIES) -> Iterator[OutputFolder]:
    """Locks `path`, which has to be new, empty, or earlier output of the same kind. Only a run reserves names."""
    folder = _output_path(path)
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            _own_entries(folder, kind)  # Before the lock, so that a refusal adds nothing to the user's folder.
            held.enter_context(FileLock(folder / f"{MARKER}.lock", blocking=False))
            output = OutputFolder(folder, kind, _own_entries(folder, kind))
            output.own(reserve if kind == "run" else ())
        except Timeout:
            raise BadInput(f"Another command is writing to {path}. Wait for it, or choose another folder.") from None
        except OSError as error:
            reason = "it is a file or a broken link" if isinstance(error, FileExistsError) else error.strerror
            raise BadInput(f"Cannot write to the folder {path}: {reason}. {_ANOTHER}") from error
        yield output


@contextmanager
def reading_inputs(out: Folder, kind: OutputKind) -> Iterator[None]:
    """Inputs are read before `out` is claimed, as they may lie in it. If they are bad, its earlier PASS still goes."""
    try:
        yield
    except BaseException:
        if _output_path(out).is_dir():
            with suppress(BadInput), claim(out, kind) as output:
                output.set_aside()
        raise


def _own_entries(folder: Path, kind: OutputKind) -> list[str]:
    """Refuses a folder that holds only the user's files, or another kind of output."""
    present = sorted(entry.name for entry in folder.iterdir() if MARKER not in entry.name)
    with suppress(OSError, ValueError, KeyError, TypeError):
        marker = json.loads(read_stored(folder / MARKER))
        if marker["kind"] == kind:
            return list(marker["entries"])
        if set(marker["entries"]) & set(present):
            raise BadInput(f"{folder} holds a {marker['kind']}, so a {kind} cannot go there. {_ANOTHER}")
        return []
    if kind == "run" and "results.json" in present:
        with suppress(BadInput):
            load_results(folder)
            return [name for name in RUN_ENTRIES if name in present and is_own_run_entry(folder / name)]
    if others := [name for name in present if name != ".gitkeep"]:
        raise BadInput(f"{folder} holds other files, such as {others[0]}, and was left alone. Choose an empty folder.")
    return []
