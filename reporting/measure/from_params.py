"""From a run's parameters and exports to a plan."""

from collections.abc import Sequence
from dataclasses import asdict

from reporting.backends.contract.job import Job
from reporting.backends.contract.runtime import RuntimePaths
from reporting.backends.contract.variant import options_of
from reporting.config.interpreters import runtime_of
from reporting.config.run import Params
from reporting.corpus.audio import pcm_path
from reporting.export.cache import export_files, program_files
from reporting.export.calibrating import recipe_of
from reporting.export.stage import resolve_models
from reporting.measure.plan import Plan
from reporting.results.schema import Clip, Results


def outline_plan(params: Params, results: Results) -> Plan:
    """Enough for device setup: the variants that have not failed, without their files."""
    sound = {variant.name for variant in results.variants if variant.status == "ok"}
    names = [variant.name for variant in params.variants]
    # A variant follows its base, so that both are loaded together when memory is short.
    ordered = sorted(params.variants, key=lambda each: names.index(each.base if each.base in names else each.name))
    jobs = [
        Job(
            **variant.model_dump(include={"name", "backend", "precision"}),
            api=variant.options.api,
            runtime=RuntimePaths(**runtime_of(params, variant).model_dump(mode="json")),
        )
        for variant in ordered
        if variant.name in sound
    ]
    settings = {"device", "gpu", "repeats", "processes", "warmup", "threads", "timeout", "profile"}
    settings |= {"sampling_seconds", "contest", "decide_seconds", "seed", "max_seconds"}
    return Plan(jobs=jobs, latency_tolerance=params.gate.latency, **params.model_dump(include=settings))


def full_plan(params: Params, results: Results, clips: Sequence[Clip]) -> Plan:
    plan = outline_plan(params, results)
    models = resolve_models(params)
    first = next(iter(models.values()))
    plan.decode, plan.tokenizer = first.info.weights != "random", str(first.tokenizer_file)
    plan.audio = {clip.sha256: str(pcm_path(clip)) for clip in clips}
    variants = {variant.name: variant for variant in results.variants}
    for job in plan.jobs:
        model = models[job.name]
        job.weights = model.info.fingerprint
        job.tokenizer = None if model is first else str(model.tokenizer_file)
        if options_of(variants[job.name]).is_eager:
            job.model_folder = str(model.folder)
            if variants[job.name].simulated:
                job.recipe = asdict(recipe_of(variants[job.name], params.max_seconds))
            elif job.precision == "fp32" and plan.decode:
                job.leads = not any(other.leads and other.weights == job.weights for other in plan.jobs)
        else:
            program, data = program_files(variants[job.name])
            job.program, job.data = str(program), str(data) if data else None
            job.companions = [str(file) for file in export_files(variants[job.name]) if file not in (program, data)]
    return plan
