"""The one table model that the page and the Markdown summary share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Literal, NamedTuple

from reporting.analysis.entries import Entry
from reporting.present.escaping import markdown, markdown_with_code
from reporting.present.palette import variant_colour
from reporting.present.wording import ABSENT, caveat
from reporting.results.schema import Outcome

Tone = Literal["", "good", "bad", "warn", "muted", "best"]
TONES: dict[Outcome, Tone] = {"holds": "good", "undecided": "warn", "fails": "bad"}
# Generous for the type and the padding in tables.css.
LETTER_PIXELS, SMALL_LETTER_PIXELS, PROSE_PIXELS, PADDING_PIXELS = 8, 6.5, 160, 14
_NO_FIGURE = ("", ABSENT, "reference")


class Gauge(NamedTuple):
    """A bar, or with an interval a point against a limit. Each is in percent of the gauge's width."""

    value: float
    interval: tuple[float, float] | None = None
    zero: float = 0
    limit: float = 0


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""
    """A smaller second line, such as an interval."""
    tone: Tone = ""
    colour: str = ""
    span: int = 1
    gauge: Gauge | None = None
    hint: str = ""
    """A third line."""

    @property
    def in_full(self) -> str:
        remarks = ", ".join(filter(None, [self.hint, self.note]))
        return f"{self.text} ({remarks})" if remarks else self.text

    @property
    def least_width(self) -> float:
        """Words wrap, and a number stays with its unit."""
        return max(
            LETTER_PIXELS * (len(self.text) if self.is_number else _longest_word(self.text)),
            SMALL_LETTER_PIXELS * _longest_word(self.note),
        )

    @property
    def is_number(self) -> bool:
        return bool(re.fullmatch(r"[+−<]?\d[\d,.]*[%×]?( \w+)?", self.text))


@dataclass
class Table:
    """The first cell of each row is its heading."""

    header: list[Cell]
    rows: list[list[Cell]]
    title: str = ""
    caption: str = ""
    prose: tuple[int, ...] = ()
    """The columns that hold words, and so wrap and align left."""
    groups: list[Cell] = field(default_factory=list)
    """Headings that span the columns after the first."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """What its figures mean, and which way is better."""

    @property
    def least_width(self) -> int:
        """In pixels. With less room than this, the page lays out each row as a card, so that no column is hidden."""
        widths: list[float] = []
        for index, column in enumerate(zip_longest(self.header, *self.rows, fillvalue=Cell(""))):
            if index in self.prose or not index:
                longest = max(len(text) for cell in column for text in (cell.text, cell.note, cell.hint))
                widths.append(min(PROSE_PIXELS, LETTER_PIXELS * longest))
            else:
                widths.append(max(cell.least_width for cell in column))
        return round(sum(widths) + PADDING_PIXELS * len(widths))

    @property
    def is_by_variant(self) -> bool:
        return any(cell.colour for cell in self.header)


def cells(items: Iterable[str | Cell]) -> list[Cell]:
    return [Cell(item) if isinstance(item, str) else item for item in items]


def table(
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str | Cell]],
    caption: str = "",
    prose: tuple[int, ...] = (),
    terms: Mapping[str, str] | None = None,
) -> Table:
    return Table(cells(header), [cells(row) for row in rows], title, caption, prose, terms=terms or {})


def without_empty_columns(source: Table) -> Table:
    """A column in which no variant has a figure says nothing."""
    columns = range(len(source.header))
    kept = [i for i in columns if any(row[i].note or row[i].text not in _NO_FIGURE for row in source.rows)]
    header, *rows = ([row[index] for index in kept] for row in (source.header, *source.rows))
    return replace(source, header=header, rows=rows, prose=tuple(kept.index(i) for i in source.prose if i in kept))


def name_cell(entry: Entry) -> Cell:
    return Cell(entry.label, caveat(entry), colour=variant_colour(entry.variant.name))


def outcome_cell(outcome: Outcome, note: str = "") -> Cell:
    return Cell(outcome, note, TONES[outcome])


def table_markdown(source: Table) -> str:
    def line(row: list[Cell]) -> str:
        texts = [markdown(cell.text) + (f" ({_coded(cell.note)})" if cell.note else "") for cell in row]
        strong = [
            f"**{text}**" if cell.tone in ("best", "bad") else text for cell, text in zip(row, texts, strict=True)
        ]
        return f"| {' | '.join(strong)} |"

    rule = ["---" if index == 0 or index in source.prose else "--:" for index in range(len(source.header))]
    devices = [Cell("Device"), *(group for group in source.groups for _ in range(group.span))]
    rows = [devices, *source.rows] if source.groups else source.rows
    lines = [line(source.header), f"| {' | '.join(rule)} |", *map(line, rows)]
    return "\n".join([*lines, "", markdown(source.caption)]).rstrip()


def _coded(note: str) -> str:
    """In a table, even a bar inside code has to be escaped."""
    return markdown(note) if "|" in note else markdown_with_code(note)


def _longest_word(text: str) -> int:
    return max(map(len, re.split(r"(?<=[-–])| ", text)))
