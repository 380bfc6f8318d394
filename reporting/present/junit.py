"""JUnit XML: a test case for each check, so that CI systems can list failures."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reporting.analysis.overview import unique_labels
from reporting.analysis.regression import Comparison
from reporting.present.escaping import one_line, printable
from reporting.results import Results


class Case(NamedTuple):
    group: str
    name: str
    outcome: str = ""
    """failure, error or skipped; empty for a pass."""
    message: str = ""
    log: str = ""


def results_junit(results: Results) -> str:
    return _xml(results.title, list(_result_cases(results)))


def comparison_junit(comparison: Comparison) -> str:
    cases = [Case("compare", "comparable", "error" * bool(comparison.refusals), " ".join(comparison.refusals))]
    if failure := comparison.new.failure:
        cases.append(Case("compare", "new run", "failure", failure.message))
    for pair in [] if comparison.refusals else comparison.pairs:
        cases.append(Case(pair.label, "no new failure", "failure" * pair.newly_fails, "It fails in the new run."))
        outcomes = {"regressed": "failure", "inconclusive": "skipped"}
        cases += [Case(pair.label, delta.metric, outcomes.get(delta.outcome, ""), str(delta)) for delta in pair.deltas]
    return _xml("Base against new", cases)


def _result_cases(results: Results) -> Iterator[Case]:
    if results.failure:
        yield Case("run", results.failure.stage, "error", results.failure.message)
    for label, variant in zip(unique_labels(results), results.variants, strict=True):
        outcome = "skipped" if variant.status == "skipped" else "failure" * (variant.error is not None)
        yield Case(label, f"{label}: measured", outcome, variant.error or "", variant.log_tail or "")
        for check in variant.checks:
            yield Case(label, f"{label}: {check.name}", "" if check.passed else "failure", check.detail)


def _xml(title: str, cases: list[Case]) -> str:
    tally = Counter(case.outcome for case in cases)
    counts = {"tests": len(cases), "failures": tally["failure"], "errors": tally["error"], "skipped": tally["skipped"]}
    attributes = {"name": one_line(title)} | {key: str(value) for key, value in counts.items()}
    root = Element("testsuites", attributes)
    suite = SubElement(root, "testsuite", attributes)
    for case in cases:
        element = SubElement(suite, "testcase", classname=one_line(case.group), name=one_line(case.name))
        if case.outcome:
            detail = SubElement(element, case.outcome, message=one_line(case.message))
            detail.text = printable(f"{case.message}\n{case.log}".strip())
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
