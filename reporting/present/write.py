"""Writes a run's or a comparison's files. All of them show one verdict."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reporting.analysis.two_runs import Comparison
from reporting.present.comparison import TITLE, comparison_html
from reporting.present.formats.junit import junit_xml
from reporting.present.formats.markdown import comparison_markdown, summary_markdown
from reporting.present.formats.records import comparison_records, csv_text, variant_records
from reporting.present.sections.transcripts import PLAYER_SECONDS
from reporting.present.verdict import Verdict, comparison_verdict, stamp_of, verdict_on
from reporting.results.schema import Clip, Results
from reporting.results.store import RECORDINGS, shareable
from reporting.system.errors import BadInput
from reporting.system.files import write_text


def write_report(results: Results, folder: Path) -> None:
    recordings, results = [clip.path for clip in results.clips], shareable(results)
    for clip, recording in zip(results.clips, recordings, strict=True):
        clip.path = recording  # The players read it, and no page shows it.
    files = report_files(results)
    _write(files, folder)
    _write_recordings(files["report.html"], results.clips, folder)


def write_comparison(comparison: Comparison, folder: Path, sources: Sequence[Path] = ()) -> None:
    """`sources` are the two runs. Their pages are copied, since the next run replaces a run folder's own."""
    sides = zip(sources, comparison.overviews.items(), strict=False)
    pages = {f"{side}.html": page_of_run(source, verdict_on(overview.results)) for source, (side, overview) in sides}
    _write(pages | comparison_files(comparison, list(pages)), folder)


def _write(files: dict[str, str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_text(folder / name, text)


def _write_recordings(page: str, clips: list[Clip], folder: Path) -> None:
    """The clips that the page plays from a file, as far as this machine still has them."""
    by_hash = {clip.sha256: clip for clip in clips}
    for digest in by_hash.keys() & re.findall(rf'src="{RECORDINGS}/(\w+)\.mp3"', page):
        from reporting.corpus.audio import encode_preview, file_of

        with suppress(BadInput):
            if file := file_of(by_hash[digest]):
                (folder / RECORDINGS).mkdir(exist_ok=True)
                (folder / RECORDINGS / f"{digest}.mp3").write_bytes(encode_preview(file, PLAYER_SECONDS))


def report_files(results: Results) -> dict[str, str]:
    # nbconvert and matplotlib take seconds to import, and a comparison needs neither.
    from reporting.present.report import report_html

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
    if re.search(f'<meta [^>]*content="{stamp_of(verdict)}"', stored):
        return stored
    from reporting.present.report import report_html

    return report_html(verdict.decision.overview.results)


def comparison_files(comparison: Comparison, reports: Sequence[str]) -> dict[str, str]:
    return {
        "summary.md": comparison_markdown(comparison),
        "results.csv": csv_text(comparison_records(comparison)),
        "junit.xml": junit_xml(TITLE, comparison_verdict(comparison)),
        "report.html": comparison_html(comparison, reports),
    }
