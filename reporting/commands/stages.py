"""The work of the first three stages. Each fills in its part of the results."""

from functools import cache
from math import ceil
from pathlib import Path

from reporting.backends.contract.runtime import require_packages
from reporting.backends.contract.variant import for_each_remaining, options_of
from reporting.backends.registry import backend_named
from reporting.config.run import Params
from reporting.measure.stats.speed import weights_of
from reporting.results.schema import Results, VariantResult
from reporting.system.cores import usable_cores
from reporting.system.progress import Progress, Step, silent

# For the real weights, as measured on two cores with two exports at a time.
_EXPORT_MINUTES, _CALIBRATED_MINUTES = 3, 10


def read_audio(params: Params, results: Results, progress: Progress) -> None:
    from reporting.corpus.load import choose_timed, read_corpus

    if params.decide_seconds:
        progress(Step(time_needed(results, params.decide_seconds)))
    corpus = read_corpus(params, progress)
    results.clips = corpus.clips
    results.warnings += corpus.notes
    results.timed_clips = choose_timed(results.clips, params.timed_clips)


def find_devices(params: Params, results: Results) -> None:
    """A run that takes whatever this machine has may find nothing, and then downloads nothing."""
    from reporting.measure import setup

    if any(variant.if_available for variant in params.variants):
        setup.find_devices(params, results)


def check_devices(params: Params, results: Results, progress: Progress = silent) -> None:
    from reporting.measure.setup import set_up_devices

    set_up_devices(params, results, progress)


def check_exporters(params: Params, results: Results, progress: Progress = silent) -> None:
    from reporting.export.exporter import require_exporter
    from reporting.export.installation import Requirements
    from reporting.measure.setup import leave_out

    requirements, require_once = Requirements(params, progress), cache(require_exporter)

    def check(variant: VariantResult) -> None:
        backend, options = backend_named(variant.backend), options_of(variant)
        if not options.is_eager and not options.program:
            requirements.extra(variant)
            require_packages(backend.title, backend.export_packages)
            require_once(requirements.exporter(variant))

    for_each_remaining(results.variants, check)
    leave_out(params, results)


def export(params: Params, results: Results, progress: Progress) -> None:
    from reporting.export.stage import export_variants
    from reporting.measure.setup import leave_out

    export_variants(params, results, progress)
    leave_out(params, results)


def measure(params: Params, results: Results, progress: Progress, logs: Path) -> None:
    from reporting.analysis.decision import still_needed
    from reporting.commands.wrong_words import diagnose_regression
    from reporting.measure.batches import Judge
    from reporting.measure.stage import measure_variants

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
    from reporting.analysis.decision import decide

    return {
        candidate.entry.variant.name
        for choice in decide(results).choices
        for candidate in choice.candidates
        if choice.pick and candidate.standing == choice.pick.candidate.standing
    }


def broken(results: Results) -> set[str]:
    from reporting.analysis.overview import overview_of

    return {
        each.variant.name for each in overview_of(results).entries if each.variant.export and each.outcome == "fails"
    }


def name_languages(params: Params, results: Results) -> None:
    """Of the clips that have no human transcript, from what was heard in them. It selects the text normaliser."""
    from reporting.corpus.languages import detect_unlabelled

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
