"""Operator times for variants that were timed on a runtime without the event tracer."""

from dataclasses import replace
from pathlib import Path

from reporting.backends.devices.survey import Survey
from reporting.config.interpreters import tracer_environment
from reporting.config.run import Params
from reporting.measure.plan import Plan
from reporting.measure.runner import Trace
from reporting.measure.session import open_runner
from reporting.results.schema import Results
from reporting.system.environments.managed import provide
from reporting.system.errors import ReportError
from reporting.system.progress import Progress, Step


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
        survey, runner = survey or Survey(scratch, plan.device), None
        try:
            job = replace(job, runtime=replace(job.runtime, python=str(provide(environment, progress))))
            progress(Step(f"Tracing {job.name} on {tracer}"))
            runner = open_runner(job, plan, survey.target(job.api, plan.gpu), scratch / f"trace-{index}.log", scratch)
            runner.ready()
            runner.load()
            runner.infer(window)
            runner.identify()
            again = runner.trace(window, scratch / f"again-{index}.etdump")
        except ReportError as error:
            again = Trace(notes=[str(error)])
        finally:
            if runner:
                runner.kill()
        trace.etdump = again.etdump
        trace.notes = [
            f"Traced on {tracer}, not on the runtime that was timed: ExecuTorch {timed_on} has no event tracer."
            if again.etdump
            else f"ExecuTorch {timed_on} has no event tracer, and tracing on {tracer} failed. {' '.join(again.notes)}"
        ]
