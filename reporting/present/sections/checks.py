"""Every check in a table, and those that did not hold by cause, each cause said once."""

from dataclasses import dataclass

from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.present.checks import checks_of
from reporting.present.tables import Cell, Table, name_cell, outcome_cell, table
from reporting.present.verdict import Verdict
from reporting.present.wording import about, brief, listing, sentence
from reporting.results.schema import Check, Outcome

HEADINGS: dict[Outcome, str] = {"fails": "What went wrong", "undecided": "What is undecided"}


def checks_table(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = []
    for entry in overview.entries:
        for position, check in enumerate(checks_of(entry)[1:]):
            detail = Cell(check.detail, check.remedy)
            rows.append(["" if position else name_cell(entry), check.name, outcome_cell(check.outcome), detail])
    return table("", ["Variant", "Check", "Outcome", "Detail"], rows, prose=(1, 2, 3))


@dataclass(frozen=True)
class Problem:
    entries: list[Entry]
    checks: list[Check]


def problems_of(overview: Overview) -> list[Problem]:
    """Failures first."""
    found: dict[str, Problem] = {}
    for entry in sorted(overview.entries, key=lambda entry: entry.outcome != "fails"):
        if entry.outcome != "holds" and entry.state != "stopped":
            checks = [check for check in checks_of(entry) if check.outcome != "holds"]
            likeness = repr((checks, entry.variant.log_tail, entry.variant.changes))
            found.setdefault(likeness, Problem([], checks)).entries.append(entry)
    return list(found.values())


def never_reached(overview: Overview) -> list[str]:
    return [entry.label for entry in overview.entries if entry.state == "stopped"]


def said_beyond_the_reason(verdict: Verdict) -> str:
    """The rest of a finding about the whole run, whose first line is the verdict's reason."""
    if verdict.outcome == "holds" or verdict.deciding.subject:
        return ""
    first, _, rest = verdict.deciding.check.detail.partition("\n")
    return rest.strip("\n") if brief(first) == sentence(first.rstrip(":")) else verdict.deciding.check.detail


def open_findings(verdict: Verdict, of_variants: bool = True) -> dict[str, list[str]]:
    """By heading, failures first. What stopped the whole run, and each next step, are said only once."""
    lists: dict[str, list[str]] = {}
    advised = {verdict.next_step}
    for outcome, heading in HEADINGS.items():
        alike: dict[tuple[str, str], list[str]] = {}
        for line in verdict.having(outcome):
            if of_variants if line.subject else line != verdict.deciding:
                alike.setdefault((line.check.detail, line.check.remedy), []).append(line.subject)
        for (detail, remedy), subjects in alike.items():
            said = about(listing(subjects, len(subjects)), sentence(detail))
            lists.setdefault(heading, []).append(said if remedy in advised else f"{said} {remedy}".strip())
            advised.add(remedy)
    return lists
