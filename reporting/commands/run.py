"""`run`, `pack` and `unpack`: each executes some of the four notebooks, and leaves a report whatever happens."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reporting.commands.failures import failure_of
from reporting.commands.output_folder import RUN_ENTRIES, Folder, OutputFolder, claim, reading_inputs
from reporting.commands.project import Overrides, ProfileName, default_folder, find_notebooks
from reporting.commands.request import params_of, request_for
from reporting.commands.run_folder import EXPORT, PACKING, REQUEST, RUN, RUNNING, RunFolder, stopped
from reporting.commands.stages import name_languages
from reporting.config.locations import absolute
from reporting.notebook import reading
from reporting.notebook.cells import show_progress
from reporting.notebook.kernel import start_kernel
from reporting.notebook.views import Run
from reporting.results.schema import UNFINISHED, Failure, Results
from reporting.results.store import load_results
from reporting.system.errors import BadInput
from reporting.system.files import resolved
from reporting.system.interrupts import on_interrupt, throw
from reporting.system.privacy import clean_logs
from reporting.system.progress import Progress


def run(
    profile: ProfileName = "quick",
    overrides: Overrides = (),
    out: Folder | None = None,
    *,
    shard: str | None = None,
    notebooks: Folder | None = None,
    strict: bool = False,
) -> Run:
    """Always measures afresh. Bad parameters raise BadInput; any later failure is in the returned run."""
    out = out or default_folder(profile, f"-shard-{shard.replace('/', '-of-')}" if shard else "")
    with reading_inputs(out, "run"):
        request = request_for(profile, overrides, shard)
        stages = _read_notebooks(request, reading.STAGE_NOTEBOOKS, notebooks)
    with claim(out, "run") as output:
        return replace(_execute(output, request, stages), strict=strict)


def pack(profile: ProfileName, overrides: Overrides = (), *, out: Folder, notebooks: Folder | None = None) -> Run:
    """Exports here, and writes a bundle that measures on another machine."""
    with reading_inputs(out, "bundle"):
        request = request_for(profile, overrides)
        stages = _read_notebooks(request, (reading.DEVICE_SETUP, reading.EXPORT), notebooks)
    with claim(out, "bundle") as output:
        return _execute(output, request, stages)


def unpack(bundle: Folder, out: Folder | None = None, *, notebooks: Folder | None = None, strict: bool = False) -> Run:
    """Checks a measured bundle's hashes, and makes a run folder of its results."""
    from reporting.measure.bundle.packing import unpack_bundle

    source = resolved(absolute(bundle))
    out = out or default_folder(source, "-unpacked")
    with reading_inputs(out, "run"):
        measured = unpack_bundle(source)
        name_languages(params_of(measured), measured)
        if any(resolved(own).is_relative_to(source) for own in params_of(measured).notebooks):
            raise BadInput(f"{bundle} asks to run a notebook that it holds. A bundle brings home results, not code.")
        stages = _read_notebooks(measured, (reading.COMPARE,), notebooks)
    with claim(out, "run") as output:
        return replace(_execute(output, measured, stages, measured=True), strict=strict)


def _read_notebooks(request: Results, names: Sequence[str], folder: Folder | None) -> list[reading.Notebook]:
    for path in params_of(request).notebooks:
        reading.read_section_notebook(path)  # So that a bad one is refused now, and not after measuring.
    return reading.read_stage_notebooks(names, find_notebooks(folder))


def _execute(output: OutputFolder, request: Results, notebooks: list[reading.Notebook], measured: bool = False) -> Run:
    folder, params, stage = RunFolder(output.path), params_of(request), "start"
    packing = output.kind == "bundle"
    output.set_aside()
    output.own(RUN_ENTRIES)
    try:
        with on_interrupt(throw), show_progress("Run") as progress:
            folder.post_notice(request, Failure(stage="run", message=UNFINISHED, exit_code=1, unfinished=True))
            folder.save_params(params)
            folder.save_stage(REQUEST, request)
            if measured:
                folder.save_stage(RUN, request)
            with start_kernel(folder.kernel_log, {PACKING if packing else RUNNING: str(folder.path)}) as kernel:
                from reporting.notebook.execution import execute  # Imported while the kernel starts.

                values = {"profile": str(folder.params_file), "overrides": {}, "out": str(folder.path)}
                for notebook in notebooks:
                    stage, saved_as = notebook.path.stem[3:].replace("_", " "), folder.notebooks / notebook.path.name
                    execute(notebook, kernel, values, saved_as, params.cell_timeout, progress, Path.cwd(), params.title)
            clean_logs(folder.logs)
            return Run(_write_bundle(output, folder, progress) if packing else _reported(folder), folder.path)
    except (Exception, KeyboardInterrupt) as error:
        with on_interrupt(lambda _: None):
            results = _leave_failed_report(folder, request, error, stage)
        if isinstance(error, KeyboardInterrupt):
            raise  # A script that loops over runs has to stop too.
        return Run(results, folder.path)


def _reported(folder: RunFolder) -> Results:
    results = load_results(folder.path, local=True)
    if results.failure and results.failure.unfinished:
        raise BadInput(f"{reading.COMPARE} ended without calling report().")
    return results


def _write_bundle(output: OutputFolder, folder: RunFolder, progress: Progress) -> Results:
    from reporting.measure.bundle.layout import MEASURED
    from reporting.measure.bundle.packing import pack_bundle

    results = folder.load_stage(EXPORT)
    if results is None:
        raise BadInput(f"{reading.EXPORT} ended without calling export().")
    with output.staging() as scratch:
        pack_bundle(params_of(results), results, scratch, progress)
        folder.withdraw_report()
        folder.params_file.unlink()
    shutil.rmtree(folder.stage_file(EXPORT).parent)
    output.own([MEASURED])  # So that packing again moves the other machine's results aside too.
    return results


def _leave_failed_report(folder: RunFolder, results: Results, error: BaseException, stage: str) -> Results:
    with suppress(BadInput):
        results = folder.latest() or results
    # A stage that raised has recorded its own cause and exit code, but it cannot know which signal stopped it.
    recorded = None if isinstance(error, KeyboardInterrupt) else results.failure
    failure = recorded or failure_of(error, stage)
    results = stopped(results, failure)
    # The notice comes first, as CI may follow SIGTERM with SIGKILL before a full report is ready.
    with suppress(OSError):
        folder.post_notice(results, failure)
    try:
        return folder.publish(results)
    except Exception as second:
        print(f"The full report could not be written. {failure_of(second, stage).message}", file=sys.stderr)
        with suppress(OSError):
            folder.post_notice(results, failure)
        return results
