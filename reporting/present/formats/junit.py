"""JUnit XML: a test case for each check, so that CI systems can list failures."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reporting.present.escaping import one_line, printable
from reporting.present.verdict import Line, Verdict


def junit_xml(title: str, verdict: Verdict) -> str:
    """An undecided check is skipped."""
    logs = {entry.label: entry.variant.log_tail for entry in verdict.decision.overview.entries}
    marks = [_mark(finding, bool(verdict.decision.stopped_with)) for finding in verdict.findings]
    tally = Counter(marks)
    counts = {"tests": len(marks), "failures": tally["failure"], "errors": tally["error"], "skipped": tally["skipped"]}
    attributes = {"name": one_line(title)} | {key: str(value) for key, value in counts.items()}
    root = Element("testsuites", attributes)
    suite = SubElement(root, "testsuite", attributes)
    SubElement(SubElement(suite, "properties"), "property", name="verdict", value=verdict.word)
    for (subject, check, _), mark in zip(verdict.findings, marks, strict=True):
        name = f"{subject}: {check.name}" if subject else check.name
        case = SubElement(suite, "testcase", classname=one_line(subject or "run"), name=one_line(name))
        if mark:
            detail = SubElement(case, mark, message=one_line(check.detail))
            detail.text = printable("\n".join(filter(None, [check.detail, check.remedy, logs.get(subject)])))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _mark(finding: Line, stopped: bool) -> str:
    if finding.check.outcome == "holds":
        return ""
    if stopped and not finding.subject:
        return "error"
    return "failure" if finding.check.outcome == "fails" and finding.binding else "skipped"
