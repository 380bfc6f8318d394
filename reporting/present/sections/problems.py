"""What failed and what is undecided. Each cause is said once, with all the variants that share it."""

from dataclasses import dataclass

from reporting.analysis.checks import STOPPED
from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.analysis.verdict import Finding, Verdict
from reporting.analysis.wording import brief, listing, sentence
from reporting.results.schema import Check, Outcome

HEADINGS: dict[Outcome, str] = {"fails": "What went wrong", "undecided": "What is undecided"}


@dataclass(frozen=True)
class Problem:
    entries: list[Entry]
    checks: list[Check]


def problems_of(overview: Overview) -> list[Problem]:
    """Failures first."""
    found: dict[str, Problem] = {}
    for entry in sorted(overview.entries, key=lambda entry: entry.outcome != "fails"):
        if checks := [check for check in entry.checks if check.outcome != "holds" and check.detail != STOPPED]:
            likeness = repr((checks, entry.variant.log_tail, entry.variant.changes))
            found.setdefault(likeness, Problem([], checks)).entries.append(entry)
    return list(found.values())


def never_reached(overview: Overview) -> list[str]:
    return [entry.label for entry in overview.entries if entry.checks[0].detail == STOPPED]


def said_beyond_the_reason(verdict: Verdict) -> str:
    """The rest of a finding about the whole run, whose first line is the verdict's reason."""
    if verdict.outcome == "holds" or verdict.deciding.subject:
        return ""
    first, _, rest = verdict.deciding.check.detail.partition("\n")
    return rest.strip("\n") if brief(first) == sentence(first.rstrip(":")) else verdict.deciding.check.detail


def open_findings(verdict: Verdict, of_variants: bool = True) -> dict[str, list[str]]:
    """By heading. The one that the verdict's reason gives is repeated only as part of a list."""
    lists = {}
    for outcome, heading in HEADINGS.items():
        findings = [each for each in verdict.having(outcome) if of_variants or not each.subject]
        subjects: dict[tuple[str, str], list[Finding]] = {}
        for finding in findings:
            is_said = not finding.subject or (len(findings) == 1 and finding.in_full == str(finding))
            if not (finding == verdict.deciding and is_said):
                subjects.setdefault((finding.check.detail, finding.check.remedy), []).append(finding)
        if subjects:
            lists[heading] = [
                Finding(listing([each.subject for each in alike], len(alike)), alike[0].check).in_full
                for alike in subjects.values()
            ]
    return lists
