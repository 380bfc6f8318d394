"""A bundle's `measure.py`: device setup and measuring on the other machine, with the command's own exit codes."""

import os
import signal
import sys
import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from reporting.backends.contract.runtime import RuntimePaths, runtime_from_environment
from reporting.backends.contract.variant import options_of
from reporting.backends.registry import FOLDERS_VARIABLE, backend_named
from reporting.measure.bundle.layout import BACKENDS, INDEX, MEASURED, Bundle, Measurements, open_bundle, write_sealed
from reporting.measure.cpu_load import can_watch
from reporting.measure.runner import Trace
from reporting.measure.session import measure_plan
from reporting.measure.stats.speed import speed_of
from reporting.results.schema import Failure, Results
from reporting.system.credentials import without_secrets
from reporting.system.errors import BadInput, ReportError
from reporting.system.files import sha256_of
from reporting.system.progress import Progress, Throttle


def main(folder: Path, arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        return _measure(folder, options)
    except (ReportError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return error.exit_code if isinstance(error, ReportError) else 1
    except KeyboardInterrupt:
        return 130


def _parser() -> ArgumentParser:
    def path(text: str) -> str:
        return str(Path(text).expanduser().absolute())

    parser = ArgumentParser(prog="measure.py", description=f"Measures this bundle, and writes {MEASURED}.")
    parser.add_argument("--python", type=path, help="an interpreter whose ExecuTorch runs the programs")
    parser.add_argument("--library", type=path, help="a shared library that registers a backend")
    parser.add_argument("--runner", type=path, help="upstream's parakeet_runner")
    parser.add_argument("--helper", type=path, help="upstream's parakeet_helper")
    parser.add_argument("--adb", metavar="SERIAL", help="run upstream's binaries on this phone, or `any`")
    parser.add_argument("--gpu", help="one of several devices, by index or by part of its name")
    parser.add_argument("--model", type=path, action="append", help="a model's folder, for torch variants on a GPU")
    parser.add_argument("--out", type=path, help=f"the folder for {MEASURED} (default: the bundle)")
    parser.add_argument("--logs", type=path, help="keep the workers' whole logs in this folder")
    return parser


def _measure(folder: Path, options: Namespace) -> int:
    out = Path(options.out or folder)
    out.mkdir(parents=True, exist_ok=True)
    # A stopped run must not leave an earlier result to be copied back.
    if (out / MEASURED).exists():
        (out / MEASURED).rename(out / f"measured-until-{time.time_ns()}.json")
    bundle = open_bundle(folder)
    carried = {folder.joinpath(*Path(path).parts[:2]) for path in bundle.files if path.startswith(f"{BACKENDS}/")}
    os.environ[FOLDERS_VARIABLE] = os.pathsep.join(map(str, carried))
    _apply(options, bundle)
    results, traces = bundle.results, dict[str, Trace]()
    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        try:
            logs = Path(options.logs or scratch)
            if any(logs.glob("*.log")):  # They may be the user's, and would be replaced.
                logs = Path(mkdtemp(prefix="logs-", dir=logs))
            traces = measure_plan(results, bundle.plan, _printer(), logs, out, check_runtimes=True)
        except ReportError as error:
            results.failure = Failure(stage="run", message=str(error), exit_code=error.exit_code)
    names = {job.name for job in bundle.plan.jobs}
    measured = Measurements(
        bundle=sha256_of(folder / INDEX),
        machines=results.machines,
        variants=[variant for variant in results.variants if variant.name in names],
        warnings=results.warnings,
        failure=results.failure,
        traces={name: replace(each, etdump=each.etdump and Path(each.etdump).name) for name, each in traces.items()},
        etdumps={Path(each.etdump).name: sha256_of(Path(each.etdump)) for each in traces.values() if each.etdump},
    )
    write_sealed(measured, out / MEASURED)
    _summarise(results, names)
    files = " and ".join([str(out / MEASURED), *measured.etdumps])
    print(
        f"Put {files} into the bundle where it was packed. `parakeet-report unpack` then gives the verdict.",
        file=sys.stderr,
    )
    if results.failure:
        return results.failure.exit_code
    # This is no verdict: words and speed are judged by `unpack`.
    return int(any(each.status == "failed" and not options_of(each).experiment for each in results.variants))


def _apply(options: Namespace, bundle: Bundle) -> None:
    """Flags take the place of the run's `runtime`. A variant that names its own keeps it."""
    flags = RuntimePaths(**{key: getattr(options, key) for key in ("python", "library", "runner", "helper", "adb")})
    own = {variant.name for variant in bundle.results.variants if options_of(variant).runtime != RuntimePaths()}
    bundle.plan.gpu = options.gpu or bundle.plan.gpu
    for job in bundle.plan.jobs:
        if backend_named(job.backend).builder is None:
            job.model_folder = _model_folder(job.name, options.model, bundle)
        if job.name in own or "runtime" not in backend_named(job.backend).options:
            continue
        if flags != RuntimePaths():
            job.runtime = replace(flags, adb=flags.adb or (job.runtime.adb if flags.binaries else None))
        elif job.runtime == RuntimePaths():
            job.runtime = runtime_from_environment(job.backend)


def _model_folder(variant: str, folders: list[str], bundle: Bundle) -> str:
    if not folders:
        raise BadInput(f"{variant} runs the model's own files. Name the model's folder with --model.")
    wanted = {Path(key).name: digest for key, digest in bundle.model_files.items() if key.rpartition("/")[0] == variant}
    problems = []
    for folder in folders:
        files = {Path(folder, name): digest for name, digest in wanted.items()}
        wrong = next((file for file in files if not file.is_file() or sha256_of(file) != files[file]), None)
        if wrong is None:
            return folder
        problems.append(f"{wrong} is missing, or is not the file that {variant} was packed with.")
    raise BadInput(f"{' '.join(problems)} Give --model once for each model.")


def _printer() -> Progress:
    throttle = Throttle(5)
    return lambda step: print(step, file=sys.stderr, flush=True) if throttle.admits(step) else None


def _summarise(results: Results, names: set[str]) -> None:
    lines = [f"Warning: {warning}" for warning in results.warnings]
    for variant in (variant for variant in results.variants if variant.name in names):
        # The run's failure names the variants that stopped it.
        if variant.status == "failed" or (variant.status == "skipped" and options_of(variant).optional):
            lines += filter(None, [f"{variant.name}: {variant.status}. {variant.error}", variant.log_tail])
        elif variant.timings and variant.device:
            lines.append(f"{variant.name}: measured on {variant.device.name} ({variant.device.kind})")
            if speed := speed_of(results, variant):
                lines[-1] += (
                    f", with spoilt times ({', '.join(variant.disturbances)})"
                    if speed.busy
                    else f", {speed.time.value * 1000:.1f} ms"
                )
        lines += [f"{variant.name}: warning: {warning}" for warning in variant.warnings]
    if not can_watch():
        lines.append("Other load on this machine cannot be seen, so no time counts. Install psutil, and measure again.")
    if results.failure:
        lines.append(f"Error: {results.failure.message}")
    print(without_secrets("\n".join(lines)), file=sys.stderr)
