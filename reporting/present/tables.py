"""The one table model that the page and the Markdown summary share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from reporting.analysis.entries import Entry
from reporting.present.escaping import markdown
from reporting.present.palette import colour_of
from reporting.results import Outcome

Tone = Literal["", "good", "bad", "warn", "muted", "best"]
TONES: dict[Outcome, Tone] = {"holds": "good", "undecided": "warn", "fails": "bad"}


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""
    """A smaller second line, such as an interval."""
    tone: Tone = ""
    colour: str = ""
    span: int = 1
    link: str = ""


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


def cells(items: Iterable[str | Cell]) -> list[Cell]:
    return [Cell(item) if isinstance(item, str) else item for item in items]


def table(
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str | Cell]],
    caption: str = "",
    prose: tuple[int, ...] = (),
) -> Table:
    return Table(cells(header), [cells(row) for row in rows], title, caption, prose)


def name_cell(entry: Entry) -> Cell:
    return Cell(entry.label, entry.caveat, colour=colour_of(entry.index))


def outcome_cell(outcome: Outcome, note: str = "") -> Cell:
    return Cell(outcome, note, TONES[outcome])


def table_markdown(source: Table) -> str:
    def line(row: list[Cell]) -> str:
        texts = [markdown(cell.text) + (f" ({markdown(cell.note)})" if cell.note else "") for cell in row]
        strong = [
            f"**{text}**" if cell.tone in ("best", "bad") else text for cell, text in zip(row, texts, strict=True)
        ]
        return f"| {' | '.join(strong)} |"

    rule = ["---" if index == 0 or index in source.prose else "--:" for index in range(len(source.header))]
    devices = [Cell("Device"), *(group for group in source.groups for _ in range(group.span))]
    rows = [devices, *source.rows] if source.groups else source.rows
    lines = [line(source.header), f"| {' | '.join(rule)} |", *map(line, rows)]
    return "\n".join([*lines, "", markdown(source.caption)]).rstrip()
