"""`render`: a stored run's report, written again."""

from pathlib import Path

from reporting.commands.runs.folders import claim
from reporting.config.locations import absolute
from reporting.notebook.views import Run
from reporting.present.write import write_report
from reporting.results.store import load_results


def render(folder: str | Path) -> Run:
    """results.json stays as it is. A results file of another name, such as monday.json, gets `monday-report/`."""
    source = absolute(folder)
    results, in_place = load_results(source, local=True), source.is_dir() or source.name == "results.json"
    if in_place:
        claimed = claim(source if source.is_dir() else source.parent, "run", reserve=())
    else:
        claimed = claim(source.with_name(f"{source.stem}-report"), "report")
    with claimed as output, output.staging() as scratch:
        write_report(results, scratch)
    return Run(results, output.path)
