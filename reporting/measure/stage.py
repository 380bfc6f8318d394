"""The run stage: from parameters and exports to a plan, its measurement, and profiles."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.backends.contract.job import Job
from reporting.backends.contract.runtime import RuntimePaths
from reporting.backends.contract.variant import options_of
from reporting.backends.devices.survey import Survey
from reporting.config.interpreters import runtime_of, tracer_environment
from reporting.config.run import Params
from reporting.corpus.audio import pcm_path
from reporting.export.cache import export_files, program_files
from reporting.export.calibrating import recipe_of
from reporting.export.stage import resolve_models
from reporting.measure.batches import Judge
from reporting.measure.plan import Plan
from reporting.measure.runner import Trace
from reporting.measure.session import measure_plan, started
from reporting.measure.stats.speed import table_clip
from reporting.parakeet.source import resolve_model
from reporting.results.schema import Clip, Profile, Results
from reporting.system.environments.managed import provide
from reporting.system.errors import ReportError
from reporting.system.progress import Progress, Step


def measure_variants(
    params: Params, results: Results, progress: Progress, logs: Path, judge: Judge | None = None
) -> None:
    plan = full_plan(params, results, results.clips)
    # The drivers are probed again, since this stage can run alone and much later than device setup.
    results.machines.clear()
    for variant in results.variants:
        variant.machine = 0
    with TemporaryDirectory(prefix="parakeet-report-") as folder:
        if traces := measure_plan(results, plan, progress, logs, Path(folder), check_runtimes=False, judge=judge):
            retrace(params, results, plan, traces, Path(folder), progress)
            attach_profiles(results, traces)


def attach_profiles(results: Results, traces: dict[str, Trace]) -> None:
    clip = table_clip(results)
    for variant in results.variants:
        if (trace := traces.get(variant.name)) is None or clip is None:
            continue
        try:
            from reporting.export.profiling import build_profile

            folder = resolve_model(options_of(variant).model or results.params["model"]).folder
            etdump = Path(trace.etdump) if trace.etdump else None
            variant.profile = build_profile(folder, variant, clip, etdump, trace.ceilings)
        except (ReportError, ImportError) as error:
            variant.profile = Profile(notes=[f"The trace could not be read: {error}"])
        variant.profile.notes[:0] = trace.notes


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


def retrace(
    params: Params, results: Results, plan: Plan, traces: dict[str, Trace], scratch: Path, progress: Progress
) -> None:
    """Traces each such program on a release that has the tracer. A failure costs only the operator times."""
    clip = next(clip for clip in results.clips if clip.id == results.timed_clips[0])
    variants = {variant.name: variant for variant in params.variants}
    runtimes = {variant.name: variant.runtime for variant in results.variants}
    window, survey = plan.windows(clip)[0], None
    for index, job in enumerate(plan.jobs):
        trace, environment = traces.get(job.name), tracer_environment(params, variants[job.name])
        if trace is None or trace.etdump or environment is None:
            continue
        tracer, timed_on = f"ExecuTorch {environment.release.version}", runtimes[job.name]["executorch"]
        survey = survey or Survey(scratch, plan.device)
        try:
            job = replace(job, runtime=replace(job.runtime, python=str(provide(environment, progress))))
            progress(Step(f"Tracing {job.name} on {tracer}"))
            with started(job, plan, survey.target(job.api, plan.gpu), scratch) as runner:
                runner.load()
                runner.infer(window)
                runner.identify()
                again = runner.trace(window, scratch / f"again-{index}.etdump")
        except ReportError as error:
            again = Trace(notes=[str(error)])
        trace.etdump = again.etdump
        trace.notes = [
            f"Traced on {tracer}, not on the runtime that was timed: ExecuTorch {timed_on} has no event tracer."
            if again.etdump
            else f"ExecuTorch {timed_on} has no event tracer, and tracing on {tracer} failed. {' '.join(again.notes)}"
        ]
