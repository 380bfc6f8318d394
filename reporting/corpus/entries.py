"""A corpus as listed, before any decoding: recordings with their references, ids and subset."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reporting.errors import BadInput

MAX_CLIPS = 2_000_000
MAX_PROBLEMS = 20


@dataclass(frozen=True, slots=True)
class Entry:
    path: Path
    reference: str | None = None
    language: str | None = None
    offset: float | None = None
    """With `duration`, an excerpt of the recording, in seconds."""
    duration: float | None = None
    origin: str = ""
    """The manifest and line that listed it, as a prefix for messages."""


class Problems(list[str]):
    """Gathers faults so that they are reported together, and stops early when there are many."""

    def add(self, problem: str) -> None:
        self.append(problem)
        if len(self) >= MAX_PROBLEMS:
            self.append(f"Stopped after {MAX_PROBLEMS} problems.")
            self.refuse()

    def refuse(self) -> None:
        if self:
            raise BadInput(printable("\n".join(self)))


def printable(text: str) -> str:
    """File names and JSON can hold lone surrogates, which no report could store."""
    return text.encode(errors="replace").decode()


def as_reference(text: str) -> str | None:
    """Blank text is no reference: manifests use it as a placeholder."""
    return printable(" ".join(text.split())) or None


def read_lines(file: Path, max_bytes: int) -> Iterator[str]:
    try:
        if not file.is_file():
            raise BadInput(f"{file} is not a file.")
        if file.stat().st_size > max_bytes:
            raise BadInput(f"{file} is larger than the limit of {max_bytes // 10**6:,} MB.")
        with file.open(encoding="utf-8-sig") as lines:
            for line in lines:
                if "\0" in line:
                    raise UnicodeError
                yield line
    except UnicodeError as error:
        raise BadInput(f"{file} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, CSV UTF-8).") from error
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.") from error


def identify(entries: list[Entry]) -> dict[str, Entry]:
    """By id: the file's stem or, where several files share one, the path from their common folder."""
    namesakes: dict[str, set[Path]] = {}
    for entry in entries:
        namesakes.setdefault(entry.path.stem, set()).add(entry.path)
    roots = {stem: os.path.commonpath(paths) for stem, paths in namesakes.items() if len(paths) > 1}
    identified: dict[str, Entry] = {}
    uses: Counter[str] = Counter()
    for entry in entries:
        stem = entry.path.stem
        name = printable(entry.path.relative_to(roots[stem]).as_posix() if stem in roots else stem)
        name += f"@{entry.offset:.10g}s" if entry.offset else ""
        unique = name
        while unique in identified:
            uses[name] += 1
            unique = f"{name}#{uses[name] + 1}"
        identified[unique] = entry
    return identified


def choose_subset(entries: dict[str, Entry], limit: int | None, seed: int) -> dict[str, Entry]:
    """Ranked by a hash, so the choice is the same in any order, on any machine, and a larger limit only adds."""
    if limit is None:
        return entries
    chosen = set(sorted(entries, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())[:limit])
    return {name: entry for name, entry in entries.items() if name in chosen}
