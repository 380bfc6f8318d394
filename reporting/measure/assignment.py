"""Gives each variant its device and checks its runtime, or says what is missing."""

from pathlib import Path

from reporting.device.adb import choose_phone
from reporting.device.android import phone_target
from reporting.device.runtimes import RuntimeChecker, RuntimePaths
from reporting.device.survey import Survey, Target
from reporting.errors import MissingRequirement
from reporting.measure.fidelity import check_features
from reporting.measure.plan import Job, Plan
from reporting.results import Results, VariantResult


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
            variant.warnings += [line for line in check_features(job, target.device) if line not in variant.warnings]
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
        if variant.name in optional:
            variant.status = "skipped"
        else:
            causes.setdefault(str(variant.error), []).append(variant.name)
    if causes:
        raise MissingRequirement("\n\n".join(f"{', '.join(names)}: {cause}" for cause, names in causes.items()))


def _target(job: Job, plan: Plan, survey: Survey, checker: RuntimeChecker | None) -> Target:
    if job.runtime.adb:
        target = phone_target(choose_phone(job.runtime.adb), job.api, plan.device)
        RuntimeChecker().check(job.backend, job.runtime)
        return target
    # The device comes first: without one, the runtime is beside the point.
    target = {"vulkan": survey.vulkan, "cuda": survey.cuda}[job.api](plan.gpu) if job.api != "cpu" else survey.cpu()
    # Every wheel has the CPU backends, so that case is spared the seconds of an import.
    certain = job.api == "cpu" and job.runtime == RuntimePaths() and "executorch" in survey.machine.libraries
    if checker and job.backend == "torch":
        checker.check_torch(job.torch_device)
    elif checker and not certain:
        checker.check(job.backend, job.runtime)
    return target
