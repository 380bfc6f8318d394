"""Gives each variant its device and checks its runtime, or says what is missing."""

from dataclasses import replace
from pathlib import Path

from reporting.backends.contract.devices import Target
from reporting.backends.contract.job import Job
from reporting.backends.contract.runtime import RuntimeChecker, RuntimePaths
from reporting.backends.devices.adb import choose_phone
from reporting.backends.devices.android import phone_target
from reporting.backends.devices.survey import Survey
from reporting.backends.registry import backend_named, devices_of
from reporting.measure.plan import Plan
from reporting.results.schema import Results, VariantResult
from reporting.system.errors import MissingRequirement


def assign_devices(results: Results, plan: Plan, scratch: Path, check_runtimes: bool) -> dict[str, Target]:
    """By variant name. This machine and any phones join `results.machines`. The targets need `scratch`."""
    survey = Survey(scratch, plan.device)
    results.machines.append(survey.machine)
    here = len(results.machines) - 1
    checker = RuntimeChecker() if check_runtimes else None
    variants = {variant.name: variant for variant in results.variants}
    targets, lacking = {}, []
    for job in plan.jobs:
        variant = variants[job.name]
        if variant.status != "ok":
            continue
        variant.machine = here
        try:
            target = _target(job, plan, survey, checker)
            warnings = backend_named(job.backend).check_device(variant, target.device)
            variant.warnings += [line for line in warnings if line not in variant.warnings]
        except MissingRequirement as error:
            variant.fail(str(error))
            lacking.append(variant)
        else:
            variant.device, targets[job.name] = target.device, target
            if target.machine:
                results.machines += [] if target.machine in results.machines else [target.machine]
                variant.machine = results.machines.index(target.machine)
    refuse_or_skip(lacking, plan)
    return targets


def refuse_or_skip(lacking: list[VariantResult], plan: Plan) -> None:
    """`lacking` have failed for want of a device or runtime. Each cause is stated once."""
    optional = {job.name for job in plan.jobs if job.optional}
    causes: dict[str, list[str]] = {}
    for variant in lacking:
        variant.status = "skipped"
        if variant.name not in optional:
            causes.setdefault(str(variant.error), []).append(variant.name)
    if causes:
        raise MissingRequirement("\n\n".join(f"{', '.join(names)}: {cause}" for cause, names in causes.items()))


def _target(job: Job, plan: Plan, survey: Survey, checker: RuntimeChecker | None) -> Target:
    backend = backend_named(job.backend)
    if job.runtime.adb:
        phone = choose_phone(job.runtime.adb)
        target = phone_target(phone)
        target.device = devices_of(job.api).on_phone(job.api, phone, target.device, plan.device)
        RuntimeChecker().describe(job.runtime)
        return target
    # The device comes first: without one, the runtime is beside the point.
    target = survey.target(job.api, plan.gpu)
    # Every wheel has the plain CPU backends, so that case is spared the seconds of an import.
    certain = backend.is_plain_cpu and job.runtime == RuntimePaths() and "executorch" in survey.machine.libraries
    if checker and not certain:
        backend.check_runtime(checker, job.runtime, vars(job))
    return replace(target, environment=backend.environment | target.environment)
