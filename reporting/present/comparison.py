"""A comparison of two runs, as the table that its page and its summary share."""

from collections.abc import Iterator

from reporting.analysis.two_runs import Comparison, Pair
from reporting.present.palette import colour_of
from reporting.present.sections.evidence import DELTA_HEADER, delta_rows
from reporting.present.sections.provenance import provenance_of, started_text
from reporting.present.tables import Cell, Table, outcome_cell, table
from reporting.present.templating import render
from reporting.results import Results


def comparison_table(comparison: Comparison) -> Table:
    def rows() -> Iterator[list[str | Cell]]:
        for index, pair in enumerate(comparison.pairs):
            name = Cell(pair.label, _caveat(pair), colour=colour_of(index))
            if (standing := pair.standing).outcome != "holds":
                before, after = (entry.variant.status if entry else "absent" for entry in (pair.base, pair.new))
                yield [name, "status", before, after, "", "", outcome_cell(standing.outcome)]
                name = Cell("")
            yield from delta_rows(name, pair.deltas, gated=not comparison.refusals)

    caption = "Intervals are 95%. Separate runs did not take turns, so any drift between them counts as a change."
    return table("", DELTA_HEADER, rows(), caption, prose=(1, 6))


def describe_run(results: Results) -> str:
    return ", ".join(filter(None, [results.title, started_text(results), (results.commit or "")[:10]]))


def comparison_html(comparison: Comparison) -> str:
    return render(
        "comparison.html.j2",
        title="Base against new",
        comparison=comparison,
        table=comparison_table(comparison),
        facts=[f"Base: {describe_run(comparison.base)}", f"New: {describe_run(comparison.new)}"],
        runs={"Base run": list(provenance_of(comparison.base)), "New run": list(provenance_of(comparison.new))},
    )


def _caveat(pair: Pair) -> str:
    return ", ".join(dict.fromkeys(entry.caveat for entry in (pair.base, pair.new) if entry and entry.caveat))
