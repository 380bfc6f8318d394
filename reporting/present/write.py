"""Writes a run's or a comparison's files."""

from pathlib import Path

from reporting.analysis.overview import overview_of
from reporting.analysis.two_runs import Comparison
from reporting.analysis.verdict import verdict_of
from reporting.present.comparison import comparison_html
from reporting.present.formats.junit import junit_xml
from reporting.present.formats.markdown import comparison_markdown, summary_markdown
from reporting.present.formats.records import comparison_records, csv_text, variant_records
from reporting.results.schema import Results
from reporting.results.store import shareable
from reporting.system.files import write_text


def write_report(results: Results, folder: Path) -> None:
    # nbconvert and matplotlib take seconds to import, and a comparison needs neither.
    from reporting.present.formats.html import report_html

    recordings, results = [clip.path for clip in results.clips], shareable(results)
    for clip, recording in zip(results.clips, recordings, strict=True):
        clip.path = recording  # The players read it, and no page shows it.
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / "summary.md", summary_markdown(results))
    write_text(folder / "results.csv", csv_text(variant_records(results)))
    overview = overview_of(results)
    logs = {entry.label: entry.variant.log_tail for entry in overview.entries}
    write_text(folder / "junit.xml", junit_xml(results.title, verdict_of(overview), logs))
    write_text(folder / "report.html", report_html(results))


def write_comparison(comparison: Comparison, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / "summary.md", comparison_markdown(comparison))
    write_text(folder / "results.csv", csv_text(comparison_records(comparison)))
    write_text(folder / "junit.xml", junit_xml("Base against new", comparison.verdict))
    write_text(folder / "report.html", comparison_html(comparison))
