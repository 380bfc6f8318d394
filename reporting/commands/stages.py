"""The work of the first three stages. Each fills in its part of the results."""

from functools import cache
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.analysis.decision import decide, still_needed
from reporting.analysis.overview import overview_of
from reporting.backends.contract.runtime import require_packages
from reporting.backends.contract.variant import causes_of, for_each_remaining, options_of
from reporting.backends.registry import backend_named
from reporting.config.run import Params
from reporting.config.variant import Runtime
from reporting.corpus.languages import detect_unlabelled
from reporting.corpus.load import choose_timed, read_corpus
from reporting.export.exporter import require_exporter
from reporting.export.installation import Prerequisites
from reporting.export.stage import export_variants
from reporting.measure.assignment import assign_devices
from reporting.measure.batches import Judge
from reporting.measure.stage import measure_variants, outline_plan
from reporting.measure.stats.speed import weights_of
from reporting.results.schema import Results, VariantResult
from reporting.system.cores import usable_cores
from reporting.system.errors import MissingRequirement
from reporting.system.progress import Progress, Step, announce, silent

# For the real weights, as measured on two cores with two exports at a time.
_EXPORT_MINUTES, _CALIBRATED_MINUTES = 3, 10


def read_audio(params: Params, results: Results, progress: Progress) -> None:
    if params.decide_seconds:
        progress(Step(time_needed(results, params.decide_seconds)))
    corpus = read_corpus(params, progress)
    results.clips = corpus.clips
    results.warnings += corpus.notes
    results.timed_clips = choose_timed(results.clips, params.timed_clips)


def check_exporters(params: Params, results: Results, progress: Progress = silent) -> None:
    prerequisites, require_once = Prerequisites(params, progress), cache(require_exporter)

    def check(variant: VariantResult) -> None:
        backend, options = backend_named(variant.backend), options_of(variant)
        if not options.is_eager and not options.program:
            prerequisites.extra(variant)
            require_packages(backend.title, backend.export_packages)
            require_once(prerequisites.exporter(variant))

    for_each_remaining(results.variants, check)
    leave_out(params, results)


def export(params: Params, results: Results, progress: Progress) -> None:
    export_variants(params, results, progress)
    leave_out(params, results)


def measure(params: Params, results: Results, progress: Progress, logs: Path) -> None:
    from reporting.commands.diagnosis.diagnose import diagnose_regression  # It imports this module.

    stated = [clip.language for clip in results.clips]

    def with_languages(results: Results) -> Results:
        # A guess from the first few clips must not outlast the later ones.
        for clip, language in zip(results.clips, stated, strict=True):
            clip.language = language
        name_languages(params, results)
        return results

    logs.mkdir(exist_ok=True)
    judge = Judge(lambda now: still_needed(with_languages(now)), finalists, lambda now: broken(with_languages(now)))
    measure_variants(params, results, progress, logs, judge)
    diagnose_regression(params, with_languages(results), progress)


def finalists(results: Results) -> set[str]:
    """The exports whose accuracy stands as well as the pick's, so that only speed can choose between them."""
    return {
        candidate.entry.variant.name
        for choice in decide(results).choices
        for candidate in choice.candidates
        if choice.pick and candidate.standing == choice.pick.candidate.standing
    }


def broken(results: Results) -> set[str]:
    return {
        each.variant.name for each in overview_of(results).entries if each.variant.export and each.outcome == "fails"
    }


def name_languages(params: Params, results: Results) -> None:
    """Of the clips that have no human transcript, from what was heard in them. It selects the text normaliser."""
    if params.language is None and results.model and results.model.weights == "real":
        fullest = max(results.variants, key=lambda each: (len(each.transcripts), options_of(each).is_eager))
        detect_unlabelled(results.clips, fullest.transcripts)


def time_needed(results: Results, decide_seconds: float) -> str:
    """About how long a run under `decide_seconds` will take."""
    variants = [options_of(variant) for variant in results.variants if variant.status == "ok"]
    exports = [each for each in variants if not each.is_eager and not each.program]
    minutes = [_CALIBRATED_MINUTES if export.needs_audio else _EXPORT_MINUTES for export in exports]
    measuring = f"up to {ceil(decide_seconds / 60)} min to measure. It stops sooner once a pick is proven."
    if not minutes or weights_of(results) != "real":
        return f"This takes {measuring}"
    exporting = max(*minutes, ceil(sum(minutes) / len(usable_cores())))
    return f"After any downloads, this takes up to about {exporting} min to export (none if cached), then {measuring}"


def check_devices(params: Params, results: Results, progress: Progress = silent) -> None:
    """Raises MissingRequirement, with the evidence in `results`, unless the variants concerned are optional."""
    provide_runtimes(params, results, progress)
    _assign(params, results, check_runtimes=True)


def find_devices(params: Params, results: Results) -> None:
    """A run that takes whatever this machine has may find nothing, and then downloads nothing."""
    if any(variant.if_available for variant in params.variants):
        _assign(params, results, check_runtimes=False)


def provide_runtimes(params: Params, results: Results, progress: Progress) -> None:
    """Installs nothing for a variant that has no device."""
    prerequisites = Prerequisites(params, progress)
    if prerequisites.needed_to_run():
        _assign(params, results, check_runtimes=False)
        # An extra can bring a torch that spares an environment, so the extras come first.
        for step in (prerequisites.extra, prerequisites.runtime):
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
    leave_out(params, results)
