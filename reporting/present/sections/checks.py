"""Every check of every variant."""

from reporting.analysis.overview import Overview
from reporting.present.checks import checks_of
from reporting.present.tables import Cell, Table, name_cell, outcome_cell, table


def checks_table(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = []
    for entry in overview.entries:
        for position, check in enumerate(checks_of(entry)[1:]):
            detail = Cell(check.detail, check.remedy)
            rows.append(["" if position else name_cell(entry), check.name, outcome_cell(check.outcome), detail])
    return table("", ["Variant", "Check", "Outcome", "Detail"], rows, prose=(1, 2, 3))
