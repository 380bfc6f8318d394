"""Writes a run's or a comparison's files."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reporting.analysis.two_runs import Comparison
from reporting.present.formats.files import comparison_files, page_of_run, report_files
from reporting.present.sections.transcripts import PLAYER_SECONDS
from reporting.present.verdict import verdict_on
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
        from reporting.corpus.audio import encode_preview, pcm_path

        decoded = pcm_path(by_hash[digest])
        with suppress(BadInput, FileNotFoundError):
            _, audio = encode_preview(decoded if decoded.is_file() else Path(by_hash[digest].path), PLAYER_SECONDS)
            (folder / RECORDINGS).mkdir(exist_ok=True)
            (folder / RECORDINGS / f"{digest}.mp3").write_bytes(audio)
