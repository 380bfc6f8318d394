"""What changed against a base, figure by figure."""

from collections.abc import Iterator

from reporting.analysis.figures import CHANGED_WORDS, FIGURES
from reporting.analysis.findings import Delta
from reporting.analysis.overview import Overview
from reporting.present.checks import delta_note
from reporting.present.figures import explanation, metric_of, show, show_change, spread_of
from reporting.present.tables import TONES, Cell, Table, name_cell, table, without_empty_columns
from reporting.present.wording import ABSENT, INTERVALS

DELTA_HEADER = ["Variant", "Measure", "Base", "New", "Change", "Threshold", "Outcome"]
MOVEMENTS = {"regressed": "regression", "improved": "improved", "unchanged": "holds", "inconclusive": "undecided"}
TERMS = {"Threshold": "The largest rise that still holds. A change whose interval reaches across it is undecided."}


def delta_rows(name: Cell, deltas: list[Delta], gated: bool = True) -> Iterator[list[str | Cell]]:
    for position, delta in enumerate(deltas):
        figure, tone = delta.figure, TONES[delta.outcome] if gated else "muted"
        change = Cell(show_change(figure, delta.change.value), spread_of(delta)) if delta.change else Cell(ABSENT)
        outcome = Cell(MOVEMENTS[delta.movement] if gated else "not gated", delta_note(delta), tone)
        sides = [show(figure, delta.base), show(figure, delta.new)]
        yield [
            "" if position else name,
            metric_of(delta),
            *sides,
            change,
            show_change(figure, delta.threshold),
            outcome,
        ]


def base_table(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = []
    for entry in overview.entries:
        name, note = name_cell(entry), f"against {entry.options.base}"
        heading = Cell(name.text, ", ".join(filter(None, [note, name.note])), colour=name.colour)
        rows += delta_rows(heading, [finding for finding in entry.findings if isinstance(finding, Delta)])
    return delta_table(rows, "Each pair took turns, so drift cancels.")


def delta_table(rows: list[list[str | Cell]], caption: str) -> Table:
    shown = {row[1] for row in rows}
    measures = {
        f.gating.metric: explanation(f) for f in (*FIGURES, CHANGED_WORDS) if f.gating and f.gating.metric in shown
    }
    terms = measures | TERMS if measures else {}
    return without_empty_columns(
        table("", DELTA_HEADER, rows, caption and f"{caption} {INTERVALS}", prose=(1, 6), terms=terms)
    )
