"""The run stage."""

from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.backends.contract.variant import options_of
from reporting.config.run import Params
from reporting.measure.batches import Judge
from reporting.measure.from_params import full_plan
from reporting.measure.retracing import retrace
from reporting.measure.runner import Trace
from reporting.measure.session import measure_plan
from reporting.parakeet.source import resolve_model
from reporting.results.schema import Profile, Results
from reporting.system.errors import ReportError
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
