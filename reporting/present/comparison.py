"""A comparison of two runs, as the table that its page and its summary share."""

from collections.abc import Sequence
from dataclasses import replace

from reporting.analysis.two_runs import Comparison, Match
from reporting.present.sections.changes import delta_rows, delta_table
from reporting.present.sections.checks import open_findings, said_beyond_the_reason
from reporting.present.sections.headline import status_cell
from reporting.present.sections.provenance import provenance_of, started_text
from reporting.present.sections.variants import describe
from reporting.present.tables import Cell, Table, name_cell, outcome_cell
from reporting.present.templating import render
from reporting.present.verdict import comparison_verdict
from reporting.present.warnings import warnings_of
from reporting.present.wording import caveat, listing

TITLE = "Base against new"


def comparison_table(comparison: Comparison) -> Table:
    rows: list[list[str | Cell]] = []
    for pair in comparison.pairs:
        name = replace(name_cell(pair.entry), note=_caveat(pair))
        if (standing := pair.standing).outcome != "holds":
            sides = [status_cell(entry) if entry else Cell("absent", tone="muted") for entry in (pair.base, pair.new)]
            rows.append([name, "status", *sides, "", "", outcome_cell(standing.outcome)])
            name = Cell("")
        rows += delta_rows(name, pair.deltas, gated=not comparison.refusals)
    caption = "Separate runs did not take turns, so any drift between them counts as a change."
    return delta_table(rows, caption if any(pair.deltas for pair in comparison.pairs) else "")


def comparison_notes(comparison: Comparison) -> list[str]:
    settings = [
        f"For {listing(labels)}, {key} was {before} in the base run and {after} in the new one."
        for (key, before, after), labels in comparison.differences.items()
    ]
    runs = comparison.overviews.items()
    return settings + [f"In the {side} run: {warning}" for side, run in runs for warning in warnings_of(run)]


def describe_runs(comparison: Comparison) -> list[str]:
    return [
        f"{side}: {', '.join(filter(None, [run.title, started_text(run), (run.commit or '')[:10]]))}"
        for side, run in (("Base", comparison.base), ("New", comparison.new))
    ]


def comparison_html(comparison: Comparison, reports: Sequence[str] = ()) -> str:
    """`reports` are the addresses of the base run's page and the new run's."""
    verdict = comparison_verdict(comparison)
    return render(
        "comparison.html.j2",
        title=TITLE,
        verdict=verdict,
        notes=comparison_notes(comparison),
        table=comparison_table(comparison),
        key=[replace(name_cell(pair.entry), note=describe(pair.entry)) for pair in comparison.pairs],
        rest=said_beyond_the_reason(verdict),
        findings=open_findings(verdict),
        facts=describe_runs(comparison),
        reports=reports,
        runs={"Base run": list(provenance_of(comparison.base)), "New run": list(provenance_of(comparison.new))},
    )


def _caveat(pair: Match) -> str:
    return ", ".join(dict.fromkeys(caveat(entry) for entry in (pair.base, pair.new) if entry and caveat(entry)))
