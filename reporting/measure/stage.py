"""The run stage, and plain transcription."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.backends.contract.variant import options_of
from reporting.config.run import Params
from reporting.measure.assignment import assign_devices
from reporting.measure.batches import Judge
from reporting.measure.from_params import full_plan
from reporting.measure.retracing import retrace
from reporting.measure.runner import Fault, Trace
from reporting.measure.session import measure_plan, open_runner
from reporting.parakeet.source import resolve_model
from reporting.parakeet.transcriber.joining import join_texts
from reporting.parakeet.transcriber.windows import bounds
from reporting.results.schema import Clip, Profile, Results
from reporting.system.errors import BadInput, MissingRequirement, ReportError
from reporting.system.progress import Progress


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
    if not traces:
        return
    clip = next(clip for clip in results.clips if clip.id == results.timed_clips[0])
    for variant in results.variants:
        if (trace := traces.get(variant.name)) is None:
            continue
        try:
            from reporting.export.profiling import build_profile

            folder = resolve_model(options_of(variant).model or results.params["model"]).folder
            etdump = Path(trace.etdump) if trace.etdump else None
            variant.profile = build_profile(folder, variant, clip, etdump, trace.ceilings)
        except (ReportError, ImportError) as error:
            variant.profile = Profile(notes=[f"The trace could not be read: {error}"])
        variant.profile.notes[:0] = trace.notes


def transcribe_clips(params: Params, results: Results, clips: Sequence[Clip]) -> Iterator[str]:
    """With the one exported variant of `results`, whose device is proven before any text is given."""
    plan = full_plan(params, results, clips)
    if not plan.decode:
        raise BadInput("`model: random` has no transcripts. Name real weights, or `tiny`.")
    with TemporaryDirectory(prefix="parakeet-report-") as folder:
        targets = assign_devices(results, plan, Path(folder), check_runtimes=False)
        if not targets:
            raise ReportError(str(results.variants[0].error))
        job, runner = plan.jobs[0], None
        try:
            runner = open_runner(job, plan, targets[job.name], Path(folder, "worker.log"), Path(folder))
            runner.ready()
            runner.load()
            for index, clip in enumerate(clips):
                calls = [runner.infer(window) for window in plan.windows(clip)]
                if index == 0:
                    results.variants[0].device = runner.identify().device
                if not all(call.finite for call in calls):
                    raise ReportError(f"{job.name} gave non-finite outputs for {clip.path}.")
                yield join_texts(bounds(clip.cuts, clip.overlaps, clip.samples), [call.text or "" for call in calls])
        except Fault as fault:
            message = "\n".join(filter(None, [f"{job.name}: {fault}", fault.log_tail]))
            raise (MissingRequirement if fault.missing else ReportError)(message) from fault
        finally:
            if runner:
                runner.kill()
