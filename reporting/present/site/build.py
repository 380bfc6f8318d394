"""A static history site: the index, a copy of each run's report, and a comparison for each lasting change."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

from reporting.analysis.two_runs import compare_results
from reporting.present.comparison import comparison_html
from reporting.present.site.history import Heading, History, LastingChange, Series
from reporting.present.site.trends import Axis, trends_of
from reporting.present.templating import render
from reporting.present.verdict import verdict_on
from reporting.present.write import page_of_run
from reporting.results.store import load_results
from reporting.system.errors import BadInput
from reporting.system.files import sha256_of, write_text

_A_NIGHT = timedelta(hours=20)


def build_site(runs: list[Path], out: Path) -> list[str]:
    """Each of `runs` is a run folder, or has run folders at any depth. Returns what is wrong with those left out."""
    history, files, damaged = History(), dict[str, Path](), list[str]()
    for root in runs:
        for file in _results_files(root):
            try:
                results = load_results(file)
                run = f"{re.sub('[^0-9]', '', results.started)[:14]}-{sha256_of(file)[:10]}"
                if run not in files:
                    verdict = verdict_on(results)
                    report = page_of_run(file, verdict)
                    history.add(run, verdict)
            except (BadInput, ValueError, ArithmeticError, LookupError) as error:
                # The site is published, so it does not say where the runs lie on this machine.
                name = str(file.relative_to(root.parent))
                problem = str(error).replace(str(file), name)
                damaged.append(problem if name in problem else f"{name} is damaged: {problem}")
                continue
            if files.setdefault(run, file) is file:
                _write_page(out / "runs" / run, report)
    if not files:
        raise BadInput("\n".join(["A site needs at least one run that can be read.", *damaged]))

    series = history.series()
    changes = [change for each in series for change in each.changes]
    for page, change in {_page_of(change): change for change in changes}.items():
        before, after = (load_results(files[point.run.id]) for point in (change.first, change.last))
        reports = [f"../../runs/{point.run.id}/report.html" for point in (change.first, change.last)]
        _write_page(out / page, comparison_html(compare_results(before, after), reports))
    for run in {change.last.run.id for change in changes}:
        own = [change for change in changes if change.last.run.id == run]
        _write_page(out / "runs" / run, (out / "runs" / run / "report.html").read_text(encoding="utf-8"), own)
    write_text(out / "index.html", _index(history, series, changes, damaged))
    return damaged


def _index(history: History, series: list[Series], changes: list[LastingChange], damaged: list[str]) -> str:
    runs = sorted(history.runs, key=lambda run: run.order, reverse=True)
    # By series, since a variant that crashed has not named its device.
    machines: dict[str, set[str]] = {run.id: set() for run in runs}
    for each in series:
        for point in each.points:
            machines[point.run.id].add(each.place.hardware)
    # A run that never got as far as its audio has nothing to plot, and its row says why.
    series = [each for each in series if each.place.inputs]
    latest = {machine: run for run in reversed(runs) for machine in machines[run.id]}
    # A variant that was taken out of the profile after it broke is no longer news.
    current = [each for each in series if latest[each.place.hardware].started - each.points[-1].run.started < _A_NIGHT]
    return render(
        "site.html.j2",
        title="Parakeet on ExecuTorch: history",
        runs=[("; ".join(sorted(machines[run.id])), run) for run in runs],
        latest=sorted(latest.items()),
        changes=sorted(changes, key=lambda change: change.last.run.started, reverse=True),
        outages=[each for each in current if each.outage],
        damaged=damaged,
        sections=list(_sections(series)),
        trends_of=trends_of,
        page_of=_page_of,
    )


def _sections(every: list[Series]) -> Iterator[tuple[Heading, Axis, list[Series]]]:
    groups: dict[object, list[Series]] = {}
    for series in sorted(every, key=lambda series: series.place.hardware):
        groups.setdefault(series.first.section, []).append(series)
    for group in groups.values():
        runs = {point.run for series in group for point in series.points}
        yield group[0].place, Axis(sorted(runs, key=lambda run: run.order)), group


def _page_of(change: LastingChange) -> str:
    return f"changes/{change.first.run.id}-{change.last.run.id}"


def _results_files(root: Path) -> list[Path]:
    """Hidden folders hold earlier output and git's own files."""
    found, seen = [root] if root.is_file() else [], set()
    for parent, folders, names in os.walk(root, followlinks=True):
        repeated = (real := Path(parent).resolve()) in seen
        seen.add(real)
        folders[:] = [] if repeated else sorted(name for name in folders if not name.startswith("."))
        if "results.json" in names and not repeated:
            found.append(Path(parent, "results.json"))
    if not found:
        raise BadInput(f"{root} holds no results.json. Name a run folder, or a folder that has run folders in it.")
    return found


def _write_page(folder: Path, html: str, changes: Sequence[LastingChange] = ()) -> None:
    """With a way back to the index, and the changes that the history found in this run."""
    folder.mkdir(parents=True, exist_ok=True)
    way_back = render("site_links.html.j2", changes=changes, page_of=_page_of)
    write_text(
        folder / "report.html",
        re.sub(r"<body\b[^>]*>(<nav .*?</nav>)?", lambda _: f"<body>{way_back}", html, count=1, flags=re.S),
    )
