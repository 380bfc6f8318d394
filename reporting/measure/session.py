"""Measures a plan on this machine. Local runs and bundles both come through here."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.backends.contract.devices import Target
from reporting.backends.contract.job import Job
from reporting.measure.assignment import assign_devices, refuse_or_skip
from reporting.measure.batches import Judge
from reporting.measure.memory import group_by_memory
from reporting.measure.plan import Plan
from reporting.measure.runner import Runner, Trace
from reporting.measure.runners.host import Host
from reporting.measure.runners.phone import PhoneHost
from reporting.measure.runners.python import PythonRunner
from reporting.measure.runners.upstream import UpstreamRunner, require_upstream_methods
from reporting.measure.scheduler import Scheduler
from reporting.results.schema import Results, VariantResult
from reporting.system.progress import Progress


def open_runner(job: Job, plan: Plan, target: Target, log: Path, scratch: Path) -> Runner:
    if not job.runtime.binaries:
        return PythonRunner(job, plan, target, log)
    host = (PhoneHost if job.runtime.adb else Host)(target, log, plan.timeout)
    return UpstreamRunner(job, plan, host, scratch)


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

        groups = group_by_memory([jobs[name] for name in targets], targets)
        if len(groups) > 1:
            listed = "; ".join(", ".join(job.name for job in group) for group in groups)
            results.warnings.append(
                f"The variants did not all fit in memory at once, so they took turns in {len(groups)} groups "
                f"({listed}). Drift can bias a comparison between groups."
            )
        scheduler = Scheduler(results, plan, start, progress, traces, judge)
        outcome = scheduler.run([[variants[job.name] for job in group] for group in groups])

    refuse_or_skip([variants[name] for name in outcome.missing], plan)
    return outcome.traces
