"""`run`, `pack` and `unpack`: prepare a run folder, execute its notebooks, and leave a report whatever happens."""

import shlex
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from pydantic_core import to_json

from reporting.commands.workspace import PACKING, RUNNING
from reporting.config.load import load_params
from reporting.errors import BadInput
from reporting.notebook import reading as books
from reporting.notebook.cell_progress import show_progress
from reporting.notebook.views import Run
from reporting.params import Params
from reporting.process.interrupts import on_interrupt, throw
from reporting.process.progress import Progress
from reporting.results import UNFINISHED, Failure, Results
from reporting.runs.failures import failure_of
from reporting.runs.folders import REPORT_FILES, RUN_ENTRIES, Kind, OutputFolder, claim
from reporting.runs.project import Overrides, Profile, default_folder, find_notebooks, find_profile
from reporting.runs.redaction import redact_logs
from reporting.runs.run_folder import EXPORT, REQUEST, RUN, RunFolder, new_results, stopped
from reporting.runs.shards import select_shard
from reporting.store import load_results, refuse_impossible

Folder = str | Path


def run(
    profile: Profile,
    overrides: Overrides = (),
    out: Folder | None = None,
    *,
    shard: str | None = None,
    notebooks: Folder | None = None,
    strict: bool = False,
) -> Run:
    """Always measures afresh. Bad parameters raise BadInput; any later failure is in the returned run."""
    suffix = f"-shard-{shard.replace('/', '-of-')}" if shard else ""
    path = Path(out or default_folder(profile, suffix))
    with _reading_inputs(path, "run"):
        whole = load_params(find_profile(profile), overrides)
        params = select_shard(whole, shard)
        stages = _read_notebooks(params, books.STAGE_NOTEBOOKS, notebooks)
    request = new_results(params, _command(profile, overrides, shard))
    # Every shard records the whole sweep, so that `merge` knows the order of its columns.
    request.params, request.shard = whole.model_dump(mode="json"), shard
    with claim(path, "run") as output:
        return replace(_drive(output, params, request, stages, RUNNING, _published), strict=strict)


def pack(profile: Profile, overrides: Overrides = (), *, out: Folder, notebooks: Folder | None = None) -> Run:
    """Exports here, and writes a bundle that measures on another machine."""
    from reporting.bundle.layout import MEASURED
    from reporting.bundle.packing import pack_bundle

    with _reading_inputs(Path(out), "bundle"):
        params = load_params(find_profile(profile), overrides)
        stages = _read_notebooks(params, (books.DEVICE_SETUP, books.EXPORT), notebooks)
    request = new_results(params, _command(profile, overrides, None))

    def write_bundle(folder: RunFolder, progress: Progress) -> Results:
        results = folder.load_stage(EXPORT)
        if results is None:
            raise BadInput(f"{books.EXPORT} ended without calling export().")
        with output.staging() as scratch:
            pack_bundle(params, results, scratch, progress)
            for name in ("report.html", "results.json", "summary.md", "params.yaml"):
                (folder.path / name).unlink()
        shutil.rmtree(folder.stage_file(EXPORT).parent)
        output.own([MEASURED])  # So that packing again moves the other machine's results aside too.
        return results

    with claim(Path(out), "bundle") as output:
        return _drive(output, params, request, stages, PACKING, write_bundle)


def unpack(bundle: Folder, out: Folder | None = None, *, notebooks: Folder | None = None, strict: bool = False) -> Run:
    """Checks a measured bundle's hashes, and makes a run folder of its results."""
    from reporting.bundle.packing import unpack_bundle

    source = Path(bundle).expanduser().resolve()
    path = Path(out or default_folder(source, "-unpacked"))
    with _reading_inputs(path, "run"):
        measured = unpack_bundle(source)
        refuse_impossible(measured, source)
        params = Params.model_validate(measured.params)
        if any(own.resolve().is_relative_to(source) for own in params.notebooks):
            raise BadInput(f"{bundle} asks to run a notebook that it holds. A bundle brings home results, not code.")
        stages = _read_notebooks(params, (books.COMPARE,), notebooks)
    with claim(path, "run") as output:
        return replace(_drive(output, params, measured, stages, RUNNING, _published, measured=True), strict=strict)


@contextmanager
def _reading_inputs(out: Path, kind: Kind) -> Iterator[None]:
    """Inputs are read while they are still in place, as they may lie in `out`. If they are bad, its earlier pass
    still has to go."""
    try:
        yield
    except BaseException:
        if out.expanduser().is_dir():
            with suppress(BadInput), claim(out, kind) as output:
                output.set_aside()
        raise


def _read_notebooks(params: Params, names: Collection[str], folder: Folder | None) -> list[books.Notebook]:
    for path in params.notebooks:
        books.read_section_notebook(path)
    return books.read_stage_notebooks(names, find_notebooks(folder))


def _drive(
    output: OutputFolder,
    params: Params,
    request: Results,
    notebooks: list[books.Notebook],
    mode: str,
    conclude: Callable[[RunFolder, Progress], Results],
    measured: bool = False,
) -> Run:
    folder, stage = RunFolder(output.path), "start"
    output.set_aside()
    output.own(RUN_ENTRIES)
    try:
        with on_interrupt(throw), show_progress("Run") as progress:
            folder.post_notice(request, Failure(stage="run", message=UNFINISHED, exit_code=1))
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
            redact_logs(folder.logs)
            return Run(conclude(folder, progress), folder.path)
    except (Exception, KeyboardInterrupt) as error:
        with on_interrupt(lambda _: None):
            results = _leave_failed_report(folder, request, error, stage)
        if isinstance(error, KeyboardInterrupt):
            raise  # A script that loops over runs has to stop too.
        return Run(results, folder.path)


def _published(folder: RunFolder, _: Progress) -> Results:
    results = load_results(folder.path)
    if results.failure and results.failure.message == UNFINISHED:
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


def _command(profile: Profile, overrides: Overrides, shard: str | None) -> str:
    if isinstance(overrides, Mapping):
        overrides = [f"{key}={to_json(value, fallback=str).decode()}" for key, value in overrides.items()]
    words = ["parakeet-report", "run", str(profile), *(word for pair in overrides for word in ("-p", pair))]
    return shlex.join(words + (["--shard", shard] if shard else []))
