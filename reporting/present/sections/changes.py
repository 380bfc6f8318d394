"""What changed against a base, figure by figure."""

from collections.abc import Iterator

from reporting.analysis.checks import base_deltas
from reporting.analysis.deltas import Delta
from reporting.analysis.figures import FIGURES
from reporting.analysis.overview import Overview
from reporting.analysis.wording import ABSENT
from reporting.present.tables import TONES, Cell, Table, name_cell, table, without_empty_columns

DELTA_HEADER = ["Variant", "Measure", "Base", "New", "Change", "Threshold", "Outcome"]
MOVEMENTS = {"regressed": "regression", "improved": "improved", "unchanged": "holds", "inconclusive": "undecided"}
TERMS = {"Threshold": "The largest rise that still holds. A change whose interval reaches across it is undecided."}


def delta_rows(name: Cell, deltas: list[Delta], gated: bool = True) -> Iterator[list[str | Cell]]:
    for position, delta in enumerate(deltas):
        show, tone = delta.figure.show, TONES[delta.outcome] if gated else "muted"
        change = Cell(delta.show_change(delta.change.value), delta.spread) if delta.change else Cell(ABSENT)
        outcome = Cell(MOVEMENTS[delta.movement] if gated else "not gated", delta.note, tone)
        figures: list[str | Cell] = [show(delta.base), show(delta.new), change, delta.show_change(delta.threshold)]
        yield ["" if position else name, delta.metric, *figures, outcome]


def base_table(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = []
    for entry in overview.entries:
        name, note = name_cell(entry), f"against {entry.variant.options.get('base')}"
        heading = Cell(name.text, ", ".join(filter(None, [note, name.note])), colour=name.colour)
        rows += delta_rows(heading, base_deltas(entry))
    return delta_table(rows, "Each pair took turns, so drift cancels. Intervals are 95%.")


def delta_table(rows: list[list[str | Cell]], caption: str) -> Table:
    shown = {row[1] for row in rows}
    measures = {each.gating.metric: each.explanation for each in FIGURES if each.gating and each.gating.metric in shown}
    terms = measures | TERMS if measures else {}
    return without_empty_columns(table("", DELTA_HEADER, rows, caption, prose=(1, 6), terms=terms))
