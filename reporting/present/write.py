"""Writes a run's or a comparison's files."""

import re
from contextlib import suppress
from pathlib import Path

from reporting.analysis.overview import overview_of
from reporting.analysis.two_runs import Comparison
from reporting.analysis.verdict import verdict_of
from reporting.present.comparison import comparison_html
from reporting.present.formats.junit import junit_xml
from reporting.present.formats.markdown import comparison_markdown, summary_markdown
from reporting.present.formats.records import comparison_records, csv_text, variant_records
from reporting.present.sections.transcripts import PLAYER_SECONDS
from reporting.results.schema import Clip, Results
from reporting.results.store import RECORDINGS, shareable
from reporting.system.errors import BadInput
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
    page = report_html(results)
    _write_recordings(page, results.clips, folder)
    write_text(folder / "report.html", page)


def _write_recordings(page: str, clips: list[Clip], folder: Path) -> None:
    """The clips that the page plays from a file, as far as this machine still has them."""
    by_hash = {clip.sha256: clip for clip in clips}
    for digest in by_hash.keys() & re.findall(rf'src="{RECORDINGS}/(\w+)\.mp3"', page):
        from reporting.corpus.audio import encode_preview, pcm_path

        decoded = pcm_path(by_hash[digest])
        with suppress(BadInput, FileNotFoundError):
            _, audio = encode_preview(decoded if decoded.is_file() else Path(by_hash[digest].path), PLAYER_SECONDS)
            (folder / RECORDINGS).mkdir(exist_ok=True)
            (folder / RECORDINGS / f"{digest}.mp3").write_bytes(audio)


def write_comparison(comparison: Comparison, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / "summary.md", comparison_markdown(comparison))
    write_text(folder / "results.csv", csv_text(comparison_records(comparison)))
    write_text(folder / "junit.xml", junit_xml("Base against new", comparison.verdict))
    write_text(folder / "report.html", comparison_html(comparison))
