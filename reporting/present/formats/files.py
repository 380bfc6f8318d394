"""The text of each file of a run or a comparison, by its name. All of them show one verdict."""

from collections.abc import Sequence
from pathlib import Path

from reporting.analysis.two_runs import Comparison
from reporting.present.comparison import TITLE, comparison_html
from reporting.present.formats.junit import junit_xml
from reporting.present.formats.markdown import comparison_markdown, summary_markdown
from reporting.present.formats.records import comparison_records, csv_text, variant_records
from reporting.present.verdict import Verdict, comparison_verdict, stamp_of, verdict_on
from reporting.results.schema import Results


def report_files(results: Results) -> dict[str, str]:
    # nbconvert and matplotlib take seconds to import, and a comparison needs neither.
    from reporting.present.formats.html import report_html

    return {
        "summary.md": summary_markdown(results),
        "results.csv": csv_text(variant_records(results)),
        "junit.xml": junit_xml(results.title, verdict_on(results)),
        "report.html": report_html(results),
    }


def page_of_run(source: Path, verdict: Verdict) -> str:
    """Of a run folder or a results file. Drawing takes seconds, so a stored page that is up to date is kept."""
    page = (source.parent if source.name == "results.json" else source) / "report.html"
    stored = page.read_text(encoding="utf-8", errors="replace") if page.is_file() else ""
    if f'<meta name="decision" content="{stamp_of(verdict)}">' in stored:
        return stored
    from reporting.present.formats.html import report_html

    return report_html(verdict.decision.overview.results)


def comparison_files(comparison: Comparison, reports: Sequence[str]) -> dict[str, str]:
    return {
        "summary.md": comparison_markdown(comparison),
        "results.csv": csv_text(comparison_records(comparison)),
        "junit.xml": junit_xml(TITLE, comparison_verdict(comparison)),
        "report.html": comparison_html(comparison, reports),
    }
