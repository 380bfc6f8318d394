"""Turns the rows of any layout into entries."""

from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from reporting.corpus.columns import Columns, columns_of, misspelt_reference, text_in, unused_columns
from reporting.corpus.entries import MAX_CLIPS, Excerpt, ListedClip, Problems, Row, as_reference
from reporting.corpus.languages import code_of
from reporting.corpus.layouts import CorpusLayout
from reporting.corpus.locate import Locator
from reporting.corpus.names import split_folder
from reporting.corpus.times import TimeReader

_ROWS_EXAMINED = 50


@dataclass
class Reading:
    """What the user chose for reading a run's audio, and what reading it has shown so far."""

    split: str | None = None
    reference_column: str | None = None
    found_split: bool = False
    found_column: bool = False
    columns: dict[str, None] = field(default_factory=dict)
    layouts: dict[str, None] = field(default_factory=dict)
    problems: Problems = field(default_factory=Problems)


def manifest_entries(
    file: Path, layout: CorpusLayout, reading: Reading, recording: Path | None = None
) -> list[ListedClip]:
    """`recording` is the one that a sidecar describes."""
    locator, times, problems = Locator(file, layout.paths_from_above), TimeReader(), reading.problems
    reading.layouts[layout.name] = None
    entries: list[ListedClip] = []
    examined: list[dict[str, Any]] = []
    shapes: dict[tuple[str, ...], Columns] = {}
    for row in islice(layout.read(file, problems), MAX_CLIPS + 1):
        keys = tuple(row.fields)
        if len(examined) < _ROWS_EXAMINED or keys not in shapes:
            examined.append(row.fields)
            shapes[keys] = columns_of(keys, reading.reference_column)
            reading.found_column |= shapes[keys].has_chosen
            reading.columns |= dict.fromkeys(filter(None, keys))
        known = file if row.embedded else recording if row.of_named_recording else None
        with problems.at(row.origin):
            entries.append(_entry(row, shapes[keys], times, known or locator))
    if unclear := times.unit_problem():
        problems.add(f"{file}: {unclear}")
    problems.notes += [f"{file}: {note}" for note in unused_columns(examined, reading.reference_column)]
    if any("start" in columns.times for columns in shapes.values()):
        # JSON writers leave out a start of zero.
        for at, entry in enumerate(entries):
            if entry.stated_seconds and not entry.excerpt:
                entries[at] = entry._replace(excerpt=Excerpt(0, entry.stated_seconds))
    return entries


def _entry(row: Row, columns: Columns, times: TimeReader, source: Path | Locator) -> ListedClip:
    fields = row.fields

    def first(keys: list[str]) -> str:
        return next(filter(None, (text_in(fields, key) for key in keys)), "")

    split = first(columns.splits)
    if isinstance(source, Locator):
        if not (written := [text for key in columns.recordings if (text := text_in(fields, key))]):
            raise ValueError("no recording is named. Give audio_filepath or path.")
        source, split = source.find(written), split or split_folder(written[0])
    if not columns.references and (misspelt := misspelt_reference(tuple(fields))):
        raise ValueError(misspelt)
    language = first(columns.languages)
    excerpt, seconds = times.read(fields, columns.times) if columns.times else (None, 0)
    return ListedClip(
        path=source,
        reference=as_reference(first(columns.references)),
        language=code_of(language) if language else None,
        excerpt=excerpt._replace(may_linger=True) if excerpt and row.is_caption else excerpt,
        channel=row.channel,
        embedded=row.embedded,
        stated_seconds=seconds or None,
        name=row.name,
        split=split,
        origin=row.origin,
    )
