"""Gives the recordings inside a Parquet file a file each, for as long as they are being read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.corpus.entries import Entry, Problems
from reporting.corpus.layouts import parquet
from reporting.corpus.locate import Locator


@contextmanager
def as_files(entries: list[Entry]) -> Iterator[list[Entry]]:
    wanted: dict[tuple[Path, str], dict[int, int]] = {}
    for position, entry in enumerate(entries):
        if entry.embedded:
            wanted.setdefault((entry.path, entry.embedded.column), {})[entry.embedded.row] = position
    filed, problems = list(entries), Problems()
    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        for (file, column), positions in wanted.items():
            locator = Locator(file)
            for row, content in parquet.recordings(file, column, positions):
                entry, path = entries[positions[row]], Path(scratch, f"recording-{positions[row] + 1}")
                try:
                    if isinstance(content, str):
                        path = locator.find([content])
                    else:
                        path.write_bytes(content or b"")
                except ValueError as error:
                    problems.add(f"{entry.origin}{error}")
                filed[positions[row]] = entry._replace(path=path)
        problems.refuse()
        yield filed
