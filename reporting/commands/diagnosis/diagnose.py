"""Exports a variant layer by layer, runs it on its real backend, and compares."""

import json
from dataclasses import asdict
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from reporting.analysis.causes import can_be_diagnosed, misheard_clip
from reporting.analysis.overview import overview_of
from reporting.backends.contract.devices import Target
from reporting.backends.contract.job import Job
from reporting.backends.contract.recipe import Recipe
from reporting.backends.registry import delegate_named, runs_on_executorch
from reporting.commands.diagnosis.findings import Findings
from reporting.commands.diagnosis.probe import Outputs
from reporting.commands.failures import failure_of
from reporting.commands.project import Overrides, ProfileName, find_profile
from reporting.commands.stages import provide_runtimes
from reporting.config.load import load_params
from reporting.config.run import Params
from reporting.config.variant import Variant
from reporting.corpus.load import choose_timed, load_corpus
from reporting.export.calibrating import recipe_of
from reporting.export.stage import export_variants
from reporting.measure.assignment import assign_devices
from reporting.measure.stage import full_plan, outline_plan
from reporting.notebook.cells import show_progress
from reporting.notebook.reading import check_parameters_cell
from reporting.parakeet.source import resolve_model
from reporting.present.wording import brief
from reporting.results.from_json import from_dict
from reporting.results.schema import Clip, Device, Diagnosis, Results, VariantResult
from reporting.system.children import call_in_child
from reporting.system.errors import BadInput, MissingRequirement, ReportError
from reporting.system.progress import Progress, Step


def diagnose(
    profile: ProfileName | Params, variant: str, clip: str | None = None, overrides: Overrides = ()
) -> Findings:
    """Compares one variant with the fp32 reference, stage by stage and layer by layer.

    `variant` is one of the parameters' own, or any name. `clip` is an id; by default the one nearest 7.2 s.
    """
    check_parameters_cell(("profile", "variant", "clip", "overrides"))
    params = profile if isinstance(profile, Params) else load_params(find_profile(profile), overrides)
    with show_progress("Diagnosis") as progress:
        return find_departures(params, str(variant), clip, progress)


def find_departures(params: Params, variant: str, clip: str | None, progress: Progress) -> Findings:
    chosen = _choose_variant(params, variant)
    params = params.model_copy(update={"variants": (chosen,)})
    recording = _choose_clip(load_corpus(params, progress), clip)
    options = chosen.model_dump(mode="json") | {"layerwise": True}
    outcome = VariantResult(name=chosen.name, backend=chosen.backend, precision=chosen.precision, options=options)
    results = Results(title=params.title, started="", tool_version="", params={}, variants=[outcome])
    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        provide_runtimes(params, results, progress)
        targets = assign_devices(results, outline_plan(params, results), Path(scratch), check_runtimes=True)
        export_variants(params, results, progress)
        if outcome.status != "ok":
            raise ReportError(f"{chosen.name}: {outcome.error}")
        model = resolve_model(params.model_of(chosen))
        plan = full_plan(params, results, [recording])
        audio = plan.windows(recording)[0].read()
        progress(Step(f"Running {chosen.name} layer by layer"))
        job, target = plan.jobs[0], targets[chosen.name]
        outputs, device = run_probe(job, target, audio, model.folder, Path(scratch), params.timeout)

    from reporting.commands.diagnosis.compare import compare_stages

    recipe = recipe_of(outcome, params.max_seconds)
    return Findings(
        variant=chosen.name,
        backend=chosen.backend,
        precision=chosen.precision,
        options=chosen.model_dump(mode="json", exclude_defaults=True, exclude={"name"}),
        clip=recording.id,
        weights=model.info.weights,
        device=device,
        tolerance=_tolerance(recipe),
        stages=compare_stages(model.folder, recipe, audio, outputs, progress),
    )


def _tolerance(recipe: Recipe) -> float:
    """Rounding alone moves one stage this far at most. Quantized inputs round either way on the smallest difference."""
    if recipe.weight_bits:
        return delegate_named(recipe.backend).quantized_tolerance
    return 0.03 if recipe.precision == "fp16" or recipe.force_fp16 else 0.001


def run_probe(
    job: Job, target: Target, audio: NDArray[np.float32], model: Path, folder: Path, timeout: float
) -> tuple[Outputs, Device]:
    np.save(folder / "audio.npy", audio)
    request: dict[str, object] = {"program": job.program, "data": job.data, "library": job.runtime.library}
    request |= {"folder": str(folder), "model": str(model), "target": asdict(target)}
    question = ["reporting.commands.diagnosis.probe:record", json.dumps(request)]
    try:
        device = call_in_child(question, target.environment, timeout, job.runtime.python)
    except MissingRequirement as error:  # Device setup has passed, so the fault is the variant's.
        raise ReportError(f"{job.name} could not be run layer by layer. {error}") from error
    with np.load(folder / "outputs.npz") as outputs:
        return dict(outputs), from_dict(Device, device)


def _choose_variant(params: Params, name: str) -> Variant:
    listed = next((variant for variant in params.variants if variant.name == name), None)
    variant = listed or load_params(None, {"variants": [name]}).variants[0]
    runtime = params.runtime_of(variant)
    if not runs_on_executorch(variant.backend) or variant.program:
        raise BadInput(
            f"{name} cannot be diagnosed: only an ExecuTorch program that is exported here can be taken apart."
        )
    if variant.edit:
        raise BadInput(f"{name} cannot be diagnosed: after an edit, its layers are not the reference's.")
    if runtime.runner or runtime.helper:
        raise BadInput(f"{name} runs on upstream's binaries, which give no tensors. Name a Python runtime.")
    return variant.model_copy(update={"optional": False, "if_available": False, "base": None})


def _choose_clip(clips: list[Clip], wanted: str | None) -> Clip:
    by_id = {clip.id: clip for clip in clips}
    wanted = wanted or choose_timed(clips, 1)[0]
    if wanted not in by_id:
        raise BadInput(f"The audio has no clip {wanted!r}. Its ids begin: {', '.join(list(by_id)[:5])}")
    return by_id[wanted]


def diagnose_regression(params: Params, results: Results, progress: Progress) -> None:
    """A run calls this. It diagnoses a variant that hears wrongly what its base hears rightly.

    Only the first such variant, since that costs another export and one fault usually breaks them all.
    """
    if not any(variant.base for variant in params.variants):
        return
    for entry in overview_of(results).entries:
        gated = entry.base and not entry.is_experiment and not misheard_clip(entry.base)
        if not (gated and can_be_diagnosed(entry) and (clip := misheard_clip(entry))):
            continue
        try:
            findings = find_departures(params, entry.variant.name, clip.id, progress)
        except Exception as error:  # The measurements stand without it.
            cause = brief(failure_of(error, "diagnosis").message)
            entry.variant.warnings.append(f"Its layers could not be compared with PyTorch. {cause}")
        else:
            distances = {s.name: s.departure if isfinite(s.departure) else None for s in findings.departures}
            entry.variant.diagnosis = Diagnosis(clip=clip.id, departures=distances)
        return
