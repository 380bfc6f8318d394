"""Measures a plan on this machine. Local runs and bundles both come through here."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from reporting.backends.contract.devices import Target
from reporting.backends.contract.job import Job
from reporting.backends.contract.variant import stop_if_any_is_skipped
from reporting.backends.devices.machine import available_memory
from reporting.backends.devices.nvml import gauge_of
from reporting.measure.assignment import assign_devices
from reporting.measure.batches import Judge
from reporting.measure.plan import Plan
from reporting.measure.runner import Runner, Trace
from reporting.measure.runners.hosts import Host, PhoneHost
from reporting.measure.runners.python import PythonRunner
from reporting.measure.runners.upstream import UpstreamRunner, require_upstream_methods
from reporting.measure.scheduler import Scheduler
from reporting.results.schema import Results, VariantResult
from reporting.system.progress import Progress

# A delegate repacks the weights while the file is still in memory; the rest is the interpreter and activations.
_COPIES, _OVERHEAD_BYTES = 2, 500 * 2**20
_HOST = "host"


def open_runner(job: Job, plan: Plan, target: Target, log: Path, scratch: Path) -> Runner:
    if not job.runtime.binaries:
        return PythonRunner(job, plan, target, log)
    host = (PhoneHost if job.runtime.adb else Host)(target, log, plan.timeout)
    return UpstreamRunner(job, plan, host, scratch)


@contextmanager
def started(job: Job, plan: Plan, target: Target, scratch: Path) -> Iterator[Runner]:
    """One process outside the scheduler, ready to load."""
    runner = open_runner(job, plan, target, Path(mkdtemp(dir=scratch), "worker.log"), scratch)
    try:
        runner.ready()
        yield runner
    finally:
        runner.kill()


def measure_plan(
    results: Results,
    plan: Plan,
    progress: Progress,
    logs: Path,
    traces: Path,
    check_runtimes: bool,
    judge: Judge | None = None,
) -> dict[str, Trace]:
    """Returns traces by variant name, with their ETDumps in `traces`. May raise MissingRequirement."""
    variants = {variant.name: variant for variant in results.variants}
    jobs = {job.name: job for job in plan.jobs}
    for name, job in jobs.items():
        if job.runtime.binaries:
            require_upstream_methods(variants[name])
    logs.mkdir(parents=True, exist_ok=True)

    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        targets = assign_devices(results, plan, Path(scratch), check_runtimes)
        if not targets:
            return {}

        def start(variant: VariantResult, process: int) -> Runner:
            stem = re.sub(r"[^\w.-]", "_", variant.name, flags=re.ASCII)[:80]
            log = logs / f"{list(variants).index(variant.name) + 1:02}-{stem}-{process + 1}.log"
            log.unlink(missing_ok=True)
            return open_runner(jobs[variant.name], plan, targets[variant.name], log, Path(scratch))

        groups = _group_by_memory([job for job in plan.jobs if job.name in targets], targets)
        if len(groups) > 1:
            listed = "; ".join(", ".join(job.name for job in group) for group in groups)
            results.warnings.append(
                f"The variants did not all fit in memory at once, so they took turns in {len(groups)} groups "
                f"({listed}). Drift can bias a comparison between groups."
            )
        scheduler = Scheduler(results, plan, start, progress, traces, judge)
        traced = scheduler.run([[variants[job.name] for job in group] for group in groups])

    stop_if_any_is_skipped(variants[name] for name in targets)
    return traced


def _group_by_memory(jobs: list[Job], targets: dict[str, Target]) -> list[list[Job]]:
    """Those that fit in memory together, in order. A variant that fits nowhere still gets its try, alone."""
    free = {_HOST: available_memory()}
    groups: list[list[Job]] = []
    used: Counter[str] = Counter()
    for job in jobs:
        target, size = targets[job.name], _weights_bytes(job)
        needs = Counter({_HOST: _COPIES * size + _OVERHEAD_BYTES})
        if target.serial and target.machine:
            # Android keeps about half for itself.
            free[target.serial] = target.machine.memory_bytes // 2
            needs = Counter({target.serial: needs[_HOST]})
        elif (gauge := gauge_of(target.device)) and (gpu_bytes := gauge.free_bytes()):
            free[target.device.details["uuid"]] = gpu_bytes
            needs[target.device.details["uuid"]] = size + _OVERHEAD_BYTES
        if not groups or any(used[pool] + need > free[pool] for pool, need in needs.items()):
            groups.append([])
            used.clear()
        groups[-1].append(job)
        used += needs
    return groups


def _weights_bytes(job: Job) -> int:
    if job.model_folder:
        # Eager weights are not repacked.
        return sum(file.stat().st_size for file in Path(job.model_folder).glob("*.safetensors")) // _COPIES
    return sum(Path(file).stat().st_size for file in (job.program, job.data, *job.companions) if file)
