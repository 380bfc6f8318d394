"""Gives each variant its device and checks its runtime, or says what is missing."""

from dataclasses import replace
from pathlib import Path

from reporting.backends.contract.devices import Target
from reporting.backends.contract.job import Job
from reporting.backends.contract.runtime import RuntimeChecker, RuntimePaths
from reporting.backends.contract.variant import check_variant, for_each_remaining
from reporting.backends.devices.android import choose_phone, describe_phone
from reporting.backends.devices.survey import Survey
from reporting.backends.registry import (
    backend_named,
    delegate_named,
    devices_of,
    finding,
    outside_folder,
    runs_on_executorch,
)
from reporting.measure.plan import Plan
from reporting.results.schema import Results, VariantResult
from reporting.system.errors import MissingRequirement


def assign_devices(results: Results, plan: Plan, scratch: Path, check_runtimes: bool) -> dict[str, Target]:
    """By variant name. This machine and any phones join `results.machines`. The targets need `scratch`."""
    survey = Survey(scratch, plan.device)
    results.machines.append(survey.machine)
    here, checker = len(results.machines) - 1, RuntimeChecker() if check_runtimes else None
    jobs, targets = {job.name: job for job in plan.jobs}, dict[str, Target]()

    def assign(variant: VariantResult) -> None:
        variant.machine = here
        target = _first_fit(variant, _targets(jobs[variant.name], plan, survey, checker), plan.max_seconds)
        if variant.status == "ok":
            targets[variant.name] = target
            if target.machine:
                if target.machine not in results.machines:
                    results.machines.append(target.machine)
                variant.machine = results.machines.index(target.machine)

    for_each_remaining((variant for variant in results.variants if variant.name in jobs), assign)
    return targets


def _first_fit(variant: VariantResult, targets: list[Target], max_seconds: float) -> Target:
    """The first device that the variant's backend does not refuse."""
    known, refusals = variant.device, []
    for target in targets:
        variant.device = target.device
        try:
            check_variant(variant, max_seconds)
            return target
        except MissingRequirement as error:
            refusals.append(str(error))
    variant.device = known
    raise MissingRequirement("\n".join(refusals))


def _targets(job: Job, plan: Plan, survey: Survey, checker: RuntimeChecker | None) -> list[Target]:
    backend = backend_named(job.backend)
    if job.runtime.adb:
        phone = choose_phone(job.runtime.adb)
        machine, cpu = describe_phone(phone)
        device = devices_of(job.api).on_phone(job.api, phone, cpu, plan.device)
        RuntimeChecker().describe(job.runtime)
        return [Target(device=device, serial=phone.serial, machine=machine)]
    try:
        targets = survey.devices(job.api).candidates(plan.gpu)
    except MissingRequirement as error:
        delegate = delegate_named(job.backend)
        if runs_on_executorch(job.backend) and delegate.first_release is None and job.runtime == RuntimePaths():
            raise MissingRequirement(f"{error}\n\nIt also needs {delegate.delegate}. {delegate.remedy}") from error
        raise
    # Every wheel has the tool's own CPU delegates, so that case is spared the seconds of an import.
    is_in_every_wheel = runs_on_executorch(job.backend) and job.api == "cpu" and not outside_folder(backend)
    certain = is_in_every_wheel and job.runtime == RuntimePaths() and "executorch" in survey.machine.libraries
    if checker and not certain:
        backend.check_runtime(checker, job.runtime, job.api)
    return [replace(each, environment=finding(job.backend) | each.environment) for each in targets]
