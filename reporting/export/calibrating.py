"""The part of the export stage that gives variants their calibration audio."""

import tempfile
import time
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path

from reporting.backends.contract.recipe import Recipe
from reporting.config.run import Params
from reporting.export.child_process import ExportProcess
from reporting.parakeet.source import ModelFiles
from reporting.results.schema import Results, VariantResult
from reporting.system.errors import ReportError
from reporting.system.paths import cache_folder
from reporting.system.progress import Progress, Step

_POLL_S = 0.1


def recipe_of(variant: VariantResult, max_seconds: float) -> Recipe:
    folder = str(cache_folder("calibration") / variant.calibration.key) if variant.calibration else None
    return replace(Recipe.of(variant.options, max_seconds), calibration=folder)


def store_audio(params: Params, results: Results, models: dict[str, ModelFiles], progress: Progress) -> None:
    in_play = [variant for variant in results.variants if variant.status == "ok"]
    if needing := [variant for variant in in_play if Recipe.of(variant.options, params.max_seconds).needs_audio]:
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
        with tempfile.TemporaryDirectory() as folder, ExitStack() as held:
            job, shown = ExportProcess(request, Path(folder), None, params.export_timeout, {}), ""
            held.callback(job.stop)
            try:
                while job.poll() is None:
                    if job.step != shown:
                        progress(Step("Calibrating", note=f"{variant.name}: {(shown := job.step)}"))
                    time.sleep(_POLL_S)
            except ReportError as error:
                variant.fail(str(error), job.log_tail)
