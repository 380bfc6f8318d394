"""The work of the first three stages. Each fills in its part of the results."""

from pathlib import Path

from reporting.backends.registry import backend_named
from reporting.params import Params
from reporting.process.progress import Progress
from reporting.results import Results


def read_audio(params: Params, results: Results, progress: Progress) -> None:
    from reporting.corpus.load import choose_timed, read_corpus, require_references

    corpus = read_corpus(params, progress)
    results.clips = corpus.clips
    results.warnings += corpus.notes
    require_references(params, (clip.reference for clip in results.clips))
    results.timed_clips = choose_timed(results.clips, params.timed_clips)


def check_devices(params: Params, results: Results) -> None:
    from reporting.measure.setup import set_up_devices

    set_up_devices(params, results)


def check_exporters(params: Params, results: Results) -> None:
    from reporting.errors import MissingRequirement
    from reporting.export.versions import require_exporter

    checked: set[Path | None] = set()
    outcomes = {outcome.name: outcome for outcome in results.variants}
    for variant in params.variants:
        outcome = outcomes[variant.name]
        backend = backend_named(variant.backend)
        if backend.is_reference or variant.program or outcome.status != "ok":
            continue
        try:
            backend.require_packages(exporting=True)
            if variant.export_python not in checked:
                require_exporter(variant.export_python)
                checked.add(variant.export_python)
        except MissingRequirement as error:
            if not variant.optional:
                raise
            outcome.status, outcome.error = "skipped", str(error)


def export(params: Params, results: Results, progress: Progress) -> None:
    from reporting.export.stage import export_variants

    export_variants(params, results, progress)


def measure(params: Params, results: Results, progress: Progress, logs: Path) -> None:
    from reporting.commands.wrong_words import diagnose_regression
    from reporting.measure.stage import measure_variants

    logs.mkdir(exist_ok=True)
    measure_variants(params, results, progress, logs)
    diagnose_regression(params, results, progress)
