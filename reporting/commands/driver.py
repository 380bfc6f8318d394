"""Prepares a run folder, executes its notebooks, and leaves a report whatever happens."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path

from reporting.commands.runs.failures import failure_of
from reporting.commands.runs.folders import REPORT_FILES, RUN_ENTRIES, Kind, OutputFolder, claim, output_path
from reporting.commands.runs.project import find_notebooks
from reporting.commands.runs.request import params_of
from reporting.commands.runs.run_folder import REQUEST, RUN, RunFolder, stopped
from reporting.notebook import reading as books
from reporting.notebook.cell_progress import show_progress
from reporting.notebook.views import Run
from reporting.results.schema import UNFINISHED, Failure, Results
from reporting.results.store import load_results
from reporting.system.errors import BadInput
from reporting.system.interrupts import on_interrupt, throw
from reporting.system.privacy import clean_logs
from reporting.system.progress import Progress

Folder = str | Path


@contextmanager
def reading_inputs(out: Path, kind: Kind) -> Iterator[None]:
    """Inputs are read while they are still in place, as they may lie in `out`. If they are bad, its earlier pass
    still has to go."""
    try:
        yield
    except BaseException:
        if output_path(out).is_dir():
            with suppress(BadInput), claim(out, kind) as output:
                output.set_aside()
        raise


def read_notebooks(request: Results, names: Collection[str], folder: Folder | None) -> list[books.Notebook]:
    for path in params_of(request).notebooks:
        books.read_section_notebook(path)
    return books.read_stage_notebooks(names, find_notebooks(folder))


def drive(
    output: OutputFolder,
    request: Results,
    notebooks: list[books.Notebook],
    mode: str,
    conclude: Callable[[RunFolder, Progress], Results],
    measured: bool = False,
) -> Run:
    folder, params, stage = RunFolder(output.path), params_of(request), "start"
    output.set_aside()
    output.own(RUN_ENTRIES)
    try:
        with on_interrupt(throw), show_progress("Run") as progress:
            folder.post_notice(request, Failure(stage="run", message=UNFINISHED, exit_code=1, unfinished=True))
            folder.save_params(params)
            folder.save_stage(REQUEST, request)
            if measured:
                folder.save_stage(RUN, request)
            from reporting.notebook.kernel import start_kernel

            with start_kernel(folder.logs / "kernel.log", {mode: str(folder.path)}) as kernel:
                from reporting.notebook.execution import execute  # Imported while the kernel starts.

                for notebook in notebooks:
                    stage = notebook.path.stem[3:].replace("_", " ")
                    execute(
                        notebook,
                        kernel,
                        {"profile": str(folder.params_file), "overrides": {}, "out": str(folder.path)},
                        folder.notebooks / notebook.path.name,
                        cell_timeout=params.cell_timeout,
                        progress=progress,
                        cwd=Path.cwd(),
                    )
            clean_logs(folder.logs)
            return Run(conclude(folder, progress), folder.path)
    except (Exception, KeyboardInterrupt) as error:
        with on_interrupt(lambda _: None):
            results = _leave_failed_report(folder, request, error, stage)
        if isinstance(error, KeyboardInterrupt):
            raise  # A script that loops over runs has to stop too.
        return Run(results, folder.path)


def published(folder: RunFolder, _: Progress) -> Results:
    results = load_results(folder.path, local=True)
    if results.failure and results.failure.unfinished:
        raise BadInput(f"{books.COMPARE} ended without calling report().")
    return results


def _leave_failed_report(folder: RunFolder, request: Results, error: BaseException, stage: str) -> Results:
    results = deepcopy(request)
    with suppress(BadInput):
        results = folder.latest() or results
    # A stage that raised has recorded its own cause and exit code, but it cannot know which signal stopped it.
    own = None if isinstance(error, KeyboardInterrupt) else results.failure
    failure = own or failure_of(error, stage)
    results = stopped(results, failure)
    # The notice comes first, as CI may follow SIGTERM with SIGKILL before a full report is ready.
    _replace_with_notice(folder, results, failure)
    try:
        return folder.publish(results)
    except Exception as second:
        print(f"The full report could not be written. {failure_of(second, stage).message}", file=sys.stderr)
        _replace_with_notice(folder, results, failure)
        return results


def _replace_with_notice(folder: RunFolder, results: Results, failure: Failure) -> None:
    """Deleting comes first. It withdraws any verdict, and on a full disk it makes the room."""
    with suppress(OSError):
        for name in REPORT_FILES:
            (folder.path / name).unlink(missing_ok=True)
        folder.post_notice(results, failure)
