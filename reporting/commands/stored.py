"""Commands that work on stored results alone. None of them imports torch."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from reporting.analysis.two_runs import compare_results
from reporting.commands.merge import merge_results
from reporting.commands.output_folder import Folder, claim, reading_inputs
from reporting.commands.project import default_folder
from reporting.commands.run_folder import RunFolder
from reporting.config.locations import absolute
from reporting.config.run import Params
from reporting.notebook.views import Compared, Run
from reporting.present.site.build import build_site
from reporting.present.write import write_comparison, write_report
from reporting.results.parameters import Gate, Settings
from reporting.results.store import load_results
from reporting.system.errors import BadInput
from reporting.system.files import resolved
from reporting.system.privacy import folder_label
from reporting.system.terminal import notice


def load(path: Folder) -> Run:
    """A run folder, or a results file."""
    found = absolute(path)
    results = load_results(found, local=True)
    if label := folder_label(f"{results.command} {results.params}"):
        notice(f"{path} was copied without its hidden files, which say what folder {label} stands for.")
        if (folder := RunFolder(resolved(found))).params_file.is_file():
            results.command = folder.command()  # params.yaml has the real paths.
    return Run(results, found if found.is_dir() else found.parent)


def render(folder: Folder) -> Run:
    """results.json stays as it is. A results file of another name, such as monday.json, gets `monday-report/`."""
    source, stored = absolute(folder), load(folder)
    if source.is_dir() or source.name == "results.json":
        claimed = claim(stored.folder, "run", reserve=())
    else:
        claimed = claim(source.with_name(f"{source.stem}-report"), "report")
    with claimed as output, output.staging() as scratch:
        write_report(stored.results, scratch)
    return Run(stored.results, output.path)


def merge(runs: Sequence[Folder], out: Folder, *, strict: bool = False) -> Run:
    """Joins shards and devices into one run folder."""
    with reading_inputs(out, "run"):
        merged = merge_results([load(run).results for run in runs])
        try:
            params = Params.model_validate(merged.params)
        except ValidationError as error:
            raise BadInput(f"The runs' parameters do not combine: {error.errors()[0]['msg']}") from error
    with claim(out, "run") as output:
        output.set_aside()
        folder = RunFolder(output.path)
        folder.save_params(params)
        return Run(folder.publish(merged), folder.path, strict)


def compare(
    base: Folder, new: Folder, out: Folder | None = None, *, strict: bool = False, **thresholds: float
) -> Compared:
    """Gates `new` against `base`. `latency`, `size`, `memory` and `wer` replace the new run's own thresholds."""
    with claim(out or default_folder("compare"), "comparison") as output:
        output.set_aside()
        before, after = load_results(absolute(base)), load_results(absolute(new))
        try:
            own, stored = Gate.model_validate(thresholds), Settings.model_validate(after.params).gate
            gate = Gate.model_validate(stored.model_dump() | thresholds | {"prove": [*stored.prove, *own.prove]})
        except ValidationError as error:
            raise BadInput("\n".join(f"{e['loc'][0]}: {e['msg']}" for e in error.errors())) from error
        comparison = compare_results(before, after, gate)
        with output.staging() as scratch:
            write_comparison(comparison, scratch, [absolute(base), absolute(new)])
        # The files are written. What is said from here on is for this machine, so its commands have the real paths.
        after.command = load_results(absolute(new), local=True).command
        return Compared(comparison, output.path, strict)


def site(runs: Sequence[Folder], out: Folder) -> Path:
    """Writes a static history site, and returns its index page. Runs that cannot be read are named and left out."""
    with claim(out, "site") as output:
        with output.staging() as scratch:
            damaged = build_site(list(map(absolute, runs)), scratch)
            output.set_aside()  # Only now, so that a build that fails leaves the earlier site in place.
        for problem in damaged:
            notice(f"warning: left out a run. {problem}")
        return output.path / "index.html"
