"""A static history site: trends per device and variant, and a copy of each run's report."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from reporting.analysis.history import Point, Setting, mark_changes, points_of
from reporting.analysis.overview import overview_of
from reporting.analysis.verdict import Verdict, verdict_of
from reporting.errors import BadInput
from reporting.files import sha256_of, write_text
from reporting.present.sections.provenance import started_text
from reporting.present.site.trends import trends_of
from reporting.present.tables import TONES, Cell, table
from reporting.present.templating import render
from reporting.results import Results
from reporting.store import load_results

ROWS_UNFOLDED = 5


def build_site(runs: list[Path], out: Path) -> None:
    """Each of `runs` is a run folder, or a folder of them."""
    if not runs:
        raise BadInput("A site needs at least one run folder.")
    history: dict[Setting, dict[str, list[Point]]] = defaultdict(lambda: defaultdict(list))
    rows: dict[str, list[str | Cell]] = {}
    for file in (file for run in runs for file in _results_files(run)):
        results = load_results(file)
        run = f"{re.sub('[^0-9]', '', results.started)[:14]}-{sha256_of(file)[:10]}"
        if run not in rows:
            _copy_report(file, results, out / "runs" / run)
            overview = overview_of(results)
            rows[run] = _run_row(run, results, verdict_of(overview))
            for setting, name, point in points_of(run, overview):
                history[setting][name].append(point)
    for variants in history.values():
        for series in variants.values():
            mark_changes(series)
    newest_first = [rows[run] for run in sorted(rows, reverse=True)]
    header = ["Started", "Verdict", "Title", "Commit"]
    page = render(
        "site.html.j2",
        title="Parakeet on ExecuTorch: history",
        runs=len(rows),
        recent=table("", header, newest_first[:ROWS_UNFOLDED], prose=(1, 2, 3)),
        earlier=table("", header, newest_first[ROWS_UNFOLDED:], prose=(1, 2, 3)),
        history=sorted(history.items(), key=lambda item: (item[0].hardware, item[0].inputs)),
        names=sorted({name for variants in history.values() for name in variants}),
        trends_of=trends_of,
    )
    write_text(out / "index.html", page)


def _results_files(run: Path) -> Iterator[Path]:
    own = run / "results.json" if run.is_dir() else run
    inside = [] if own.exists() else sorted(run.glob("[!.]*/results.json"))
    yield from inside or [own]


def _copy_report(file: Path, results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    report = file.with_name("report.html")
    if file.name == "results.json" and report.is_file():
        shutil.copyfile(report, folder / "report.html")
    else:
        from reporting.present.formats.html import report_html

        write_text(folder / "report.html", report_html(results))


def _run_row(run: str, results: Results, verdict: Verdict) -> list[str | Cell]:
    return [
        Cell(started_text(results), link=f"runs/{run}/report.html"),
        Cell(verdict.word, verdict.reason * (verdict.outcome != "holds"), TONES[verdict.outcome]),
        results.title,
        (results.commit or "")[:10],
    ]
