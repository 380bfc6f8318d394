"""The part of the export stage that gives variants their calibration audio."""

from dataclasses import asdict, replace
from functools import partial

from reporting.backends.contract.recipe import Recipe
from reporting.backends.contract.variant import keys_of, options_of
from reporting.config.run import Params
from reporting.export.child_process import run_to_end
from reporting.parakeet.source import ModelFiles
from reporting.results.schema import Results, VariantResult
from reporting.system.paths import cache_folder
from reporting.system.progress import Progress, Step


def recipe_of(variant: VariantResult, max_seconds: float) -> Recipe:
    folder = str(cache_folder("calibration") / variant.calibration.key) if variant.calibration else None
    return replace(Recipe.of(keys_of(variant), max_seconds), calibration=folder)


def store_audio(params: Params, results: Results, models: dict[str, ModelFiles], progress: Progress) -> None:
    sound = [variant for variant in results.variants if variant.status == "ok"]
    if needing := [variant for variant in sound if options_of(variant).needs_audio]:
        from reporting.export.calibration_audio import calibration_audio

        audio = calibration_audio(params, results.clips, progress)
        for variant in needing:
            variant.calibration = audio.store(models[variant.name].info.fingerprint)
            variant.warnings += audio.warnings


def prepare_calibration(params: Params, results: Results, models: dict[str, ModelFiles], progress: Progress) -> None:
    """An export calibrates in its own process. A simulation does it now, where it has progress and `export_timeout`."""
    store_audio(params, results, models, progress)
    for variant in (each for each in results.variants if each.simulated and each.calibration and each.status == "ok"):
        recipe = asdict(recipe_of(variant, params.max_seconds))
        request = {"calibrate": True, "model": str(models[variant.name].folder), "recipe": recipe}
        run_to_end(request, variant, params.export_timeout, {}, partial(_show, progress, variant.name))


def _show(progress: Progress, name: str, step: str) -> None:
    progress(Step("Calibrating", note=f"{name}: {step}"))
