"""The device stage."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.backends.registry import backend_named
from reporting.config.run import Params
from reporting.config.variant import Runtime
from reporting.export.installation import Provisions
from reporting.measure.assignment import assign_devices, refuse_or_skip
from reporting.measure.from_params import outline_plan
from reporting.results.schema import Results, VariantResult
from reporting.system.errors import MissingRequirement
from reporting.system.progress import Progress, Step, announce, silent

_LEFT_OUT = "Left out on this machine: "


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
    provisions = Provisions(params, progress)
    if provisions.needed_to_run():
        find_devices(params, results)
        # An extra can bring a torch that spares an environment, so the extras come first.
        for step in (provisions.extra, provisions.runtime):
            for_each_in_play(params, results, step)


def for_each_in_play(params: Params, results: Results, step: Callable[[VariantResult], object]) -> None:
    """A variant for which `step` finds a requirement missing is skipped if it is optional, and else stops the run."""
    plan, lacking = outline_plan(params, results), []
    for variant in filter(lambda variant: variant.status == "ok", results.variants):
        try:
            step(variant)
        except MissingRequirement as error:
            variant.fail(str(error))
            lacking.append(variant)
    refuse_or_skip(lacking, plan)


def leave_out(params: Params, results: Results) -> None:
    """Takes skipped `if_available` variants out of the run, with a note for each cause. One has to remain."""
    offered = [variant for variant in results.variants if variant.options.get("if_available")]
    skipped = [variant for variant in offered if variant.status == "skipped"]
    if skipped and len(skipped) == len(offered):
        earlier = [note.removeprefix(_LEFT_OUT) for note in results.warnings if note.startswith(_LEFT_OUT)]
        titles = dict.fromkeys(backend_named(each.backend).title for each in params.variants if each.if_available)
        has_a_device = earlier or any(variant.device for variant in skipped)
        step = "Each cause follows, with its remedy." if has_a_device else "Use a machine with a GPU."
        headline = f"This machine can run none of the {' or '.join(titles)} variants. {step}"
        raise MissingRequirement("\n\n".join([headline, *earlier, *_causes(skipped)]))
    # Whoever names a runtime for a device that is here has asked for it.
    named = {variant.name for variant in params.variants if params.runtime_of(variant) != Runtime()}
    leaving = [variant for variant in skipped if not (variant.device and variant.name in named)]
    for cause in _causes(leaving):
        results.warnings.append(_LEFT_OUT + cause)
        announce(Step(_LEFT_OUT + cause))
    results.variants = [variant for variant in results.variants if variant not in leaving]


def _causes(variants: list[VariantResult]) -> list[str]:
    errors = dict.fromkeys(variant.error for variant in variants)
    return [f"{', '.join(each.name for each in variants if each.error == error)}. {error}" for error in errors]


def _assign(params: Params, results: Results, check_runtimes: bool) -> None:
    results.machines.clear()
    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        assign_devices(results, outline_plan(params, results), Path(scratch), check_runtimes)
