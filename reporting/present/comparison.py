"""A comparison of two runs, as the table that its page and its summary share."""

from reporting.analysis.two_runs import Comparison, Pair
from reporting.present.palette import colour_of
from reporting.present.sections.changes import delta_rows, delta_table
from reporting.present.sections.headline import status_cell
from reporting.present.sections.problems import open_findings, said_beyond_the_reason
from reporting.present.sections.provenance import provenance_of, started_text
from reporting.present.sections.variants import describe
from reporting.present.tables import Cell, Table, outcome_cell
from reporting.present.templating import render
from reporting.present.verdict import comparison_verdict
from reporting.present.warnings import warnings_of
from reporting.present.wording import caveat, listing
from reporting.results.schema import Results


def comparison_table(comparison: Comparison) -> Table:
    rows: list[list[str | Cell]] = []
    for index, pair in enumerate(comparison.pairs):
        name = Cell(pair.entry.label, _caveat(pair), colour=colour_of(index))
        if (standing := pair.standing).outcome != "holds":
            sides = [status_cell(entry) if entry else Cell("absent", tone="muted") for entry in (pair.base, pair.new)]
            rows.append([name, "status", *sides, "", "", outcome_cell(standing.outcome)])
            name = Cell("")
        rows += delta_rows(name, pair.deltas, gated=not comparison.refusals)
    caption = "Intervals are 95%. Separate runs did not take turns, so any drift between them counts as a change."
    return delta_table(rows, caption if any(pair.deltas for pair in comparison.pairs) else "")


def comparison_notes(comparison: Comparison) -> list[str]:
    settings = [
        f"For {listing(labels)}, {key} was {before} in the base run and {after} in the new one."
        for (key, before, after), labels in comparison.differences.items()
    ]
    runs = comparison.overviews.items()
    return settings + [f"In the {side} run: {warning}" for side, run in runs for warning in warnings_of(run)]


def describe_run(results: Results) -> str:
    return ", ".join(filter(None, [results.title, started_text(results), (results.commit or "")[:10]]))


def comparison_html(comparison: Comparison) -> str:
    verdict = comparison_verdict(comparison)
    return render(
        "comparison.html.j2",
        title="Base against new",
        verdict=verdict,
        notes=comparison_notes(comparison),
        table=comparison_table(comparison),
        key=[
            Cell(pair.entry.label, describe(pair.entry), colour=colour_of(index))
            for index, pair in enumerate(comparison.pairs)
        ],
        rest=said_beyond_the_reason(verdict),
        findings=open_findings(verdict),
        facts=[f"Base: {describe_run(comparison.base)}", f"New: {describe_run(comparison.new)}"],
        runs={"Base run": list(provenance_of(comparison.base)), "New run": list(provenance_of(comparison.new))},
    )


def _caveat(pair: Pair) -> str:
    return ", ".join(dict.fromkeys(caveat(entry) for entry in (pair.base, pair.new) if entry and caveat(entry)))
