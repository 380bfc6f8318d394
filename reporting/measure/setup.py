"""The device stage."""

from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.backends.contract.variant import causes_of, for_each_remaining, options_of
from reporting.backends.registry import backend_named
from reporting.config.run import Params
from reporting.config.variant import Runtime
from reporting.export.installation import Requirements
from reporting.measure.assignment import assign_devices
from reporting.measure.from_params import outline_plan
from reporting.results.schema import Results
from reporting.system.errors import MissingRequirement
from reporting.system.progress import Progress, Step, announce, silent


def set_up_devices(params: Params, results: Results, progress: Progress = silent) -> None:
    """Raises MissingRequirement, with the evidence in `results`, unless the variants concerned are optional."""
    provide_runtimes(params, results, progress)
    _assign(params, results, check_runtimes=True)
    leave_out(params, results)


def find_devices(params: Params, results: Results) -> None:
    """The part that downloads nothing."""
    _assign(params, results, check_runtimes=False)
    leave_out(params, results)


def provide_runtimes(params: Params, results: Results, progress: Progress) -> None:
    """Installs nothing for a variant that has no device."""
    requirements = Requirements(params, progress)
    if requirements.needed_to_run():
        find_devices(params, results)
        # An extra can bring a torch that spares an environment, so the extras come first.
        for step in (requirements.extra, requirements.runtime):
            for_each_remaining(results.variants, step)


def leave_out(params: Params, results: Results) -> None:
    """Takes skipped `if_available` variants out of the run, with a note for each cause. An export must remain."""
    options = {variant.name: options_of(variant) for variant in results.variants}
    skipped = [each for each in results.variants if each.status == "skipped" and options[each.name].if_available]
    others = [options[variant.name] for variant in results.variants if variant not in skipped]
    if skipped and all(each.is_eager and not each.is_simulated and not each.if_available for each in others):
        titles = dict.fromkeys(backend_named(each.backend).title for each in params.variants if each.if_available)
        # Variants that got further than others did so on a device.
        has_a_device = len(results.variants) < len(params.variants) or any(variant.device for variant in skipped)
        step = "Each cause is given with its remedy." if has_a_device else "Use a machine with a GPU."
        headline = f"This machine can run none of the {' or '.join(titles)} variants. {step}"
        raise MissingRequirement("\n\n".join([headline, *causes_of(skipped)]))
    # Whoever names a runtime for a device that is here has asked for it.
    named = {variant.name for variant in params.variants if params.runtime_of(variant) != Runtime()}
    leaving = [variant for variant in skipped if not (variant.device and variant.name in named)]
    notes = [f"Left out on this machine: {cause}" for cause in causes_of(leaving)]
    results.warnings += notes
    # Where they were only extras beside the run's own exports, their remedies can wait for the report.
    if leaving and any(not each.if_available and not each.options.is_eager for each in params.variants):
        names = ", ".join(variant.name for variant in leaving)
        notes = [f"Left out on this machine: {names}. The report's warnings say why, and what each needs."]
    for note in notes:
        announce(Step(note))
    results.variants = [variant for variant in results.variants if variant not in leaving]


def _assign(params: Params, results: Results, check_runtimes: bool) -> None:
    results.machines.clear()
    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        assign_devices(results, outline_plan(params, results), Path(scratch), check_runtimes)
