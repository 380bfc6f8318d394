"""Parquet, as the Hugging Face hub serves it: each row holds its recording's bytes, or names its file."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from reporting.corpus.columns import columns_of
from reporting.corpus.entries import Embedded, ListedClip, Problems, Row, Rows, flattened
from reporting.corpus.locate import Locator
from reporting.system.errors import BadInput, refuse_lfs_pointer

_RECORDINGS_AT_ONCE = 32


def read(file: Path, problems: Problems) -> Rows:
    with _opened(file) as table:
        leaves = [table.schema.column(index) for index in range(len(table.schema))]
        binary = [
            leaf.path for leaf in leaves if (leaf.physical_type, leaf.logical_type.type) == ("BYTE_ARRAY", "NONE")
        ]
        light = [leaf.path for leaf in leaves if leaf.path not in binary and not leaf.max_repetition_level]
        if not binary and any(".array." in leaf.path for leaf in leaves):
            raise BadInput(
                f"{file} holds lists of samples, not recordings. Cast the column to Audio, and save it again."
            )
        audio = min(binary, key=lambda column: "audio" not in column.lower(), default=None)
        labels = _class_labels(table.schema_arrow.metadata or {})
        rows = (fields for batch in table.iter_batches(4096, columns=light) for fields in batch.to_pylist())
        for index, nested in enumerate(rows if light else [{}] * table.metadata.num_rows):
            origin, fields = f"{file}, row {index + 1}: ", flattened(nested)
            for key, names in labels.items():
                fields[key] = names.get(fields.get(key))
            if audio is None:
                yield Row(origin, fields)
                continue
            stems = (PurePath(str(fields[key])).stem for key in columns_of(tuple(fields)).paths if fields[key])
            name = next(stems, f"{file.stem}-{index + 1}")
            yield Row(origin, fields, name, embedded=Embedded(audio, index))


@contextmanager
def as_files(entries: list[ListedClip]) -> Iterator[list[ListedClip]]:
    """Gives each recording inside a Parquet file a file of its own, for as long as the block lasts."""
    wanted: dict[tuple[Path, str], dict[int, int]] = {}
    for position, entry in enumerate(entries):
        if entry.embedded:
            wanted.setdefault((entry.path, entry.embedded.column), {})[entry.embedded.row] = position
    filed, problems = list(entries), Problems()
    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        for (file, column), positions in wanted.items():
            locator = Locator(file)
            for row, content in _recordings(file, column, positions):
                entry, path = entries[positions[row]], Path(scratch, f"recording-{positions[row] + 1}")
                with problems.at(entry.origin):
                    if isinstance(content, str):
                        path = locator.find([content])
                    else:
                        path.write_bytes(content or b"")
                filed[positions[row]] = entry._replace(path=path)
        problems.refuse()
        yield filed


def _recordings(file: Path, column: str, rows: Collection[int]) -> Iterator[tuple[int, bytes | str | None]]:
    """Each of these rows' bytes or, where it has none, the path that it gives. Other row groups are not read."""
    outer, _, inner = column.rpartition(".")
    wanted = sorted(rows, reverse=True)
    with _opened(file) as table:
        end = 0
        for group in range(table.num_row_groups):
            start, end = end, end + table.metadata.row_group(group).num_rows
            batches = table.iter_batches(_RECORDINGS_AT_ONCE, row_groups=[group], columns=[outer or inner])
            while wanted and wanted[-1] < end:
                cells = next(batches).column(0)
                while wanted and wanted[-1] < start + len(cells):
                    cell = cells[wanted[-1] - start].as_py()
                    yield wanted.pop(), cell.get(inner) or cell.get("path") if isinstance(cell, dict) else cell
                start += len(cells)


def _class_labels(metadata: dict[bytes, bytes]) -> dict[str, dict[Any, str]]:
    """The names behind numbered classes, such as VoxPopuli's languages."""
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features") or {}
    named = {key: feature.get("names") for key, feature in features.items() if isinstance(feature, dict)}
    return {key: dict(enumerate(names)) for key, names in named.items() if isinstance(names, list)}


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    import pyarrow
    from pyarrow import parquet

    try:
        refuse_lfs_pointer(file)
        with file.open("rb") as stream:
            yield parquet.ParquetFile(stream, buffer_size=1 << 20)
    except (pyarrow.ArrowException, OSError, json.JSONDecodeError) as error:
        raise BadInput(f"{file} cannot be read as Parquet: {error}") from error
