"""The product's own scheduler, with room for engines that the product does not have."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.config.run import Params
from reporting.corpus.load import load_corpus
from reporting.export.installation import Prerequisites
from reporting.export.stage import export_variants
from reporting.measure.assignment import assign_devices
from reporting.measure.plan import Plan
from reporting.measure.runner import Runner
from reporting.measure.runners.python import PythonRunner
from reporting.measure.scheduler import Scheduler
from reporting.measure.session import open_runner
from reporting.measure.stage import full_plan, outline_plan
from reporting.results.schema import Results, VariantResult


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def prepare(params: Params, seconds: list[float]) -> tuple[Results, Plan]:
    """Exports the variants, and picks the clips nearest these lengths."""
    corpus = load_corpus(params)
    clips = list({c.id: c for c in (min(corpus, key=lambda clip: abs(clip.seconds - s)) for s in seconds)}.values())
    variants = [
        VariantResult(name=v.name, backend=v.backend, precision=v.precision, options=v.model_dump(mode="json"))
        for v in params.variants
    ]
    results = Results(
        title=params.title,
        started="",
        tool_version="",
        params=params.model_dump(mode="json"),
        clips=clips,
        timed_clips=[clip.id for clip in clips],
        variants=variants,
    )
    # An export may be tuned for the device that will measure it.
    with TemporaryDirectory() as scratch:
        assign_devices(results, outline_plan(params, results), Path(scratch), check_runtimes=False)
    results.machines.clear()
    export_variants(params, results, say)
    for variant in variants:
        Prerequisites(params, say).runtime(variant)
    return results, full_plan(params, results, clips)


def measure(results: Results, plan: Plan, engines: dict[str, list[str]]) -> None:
    """`engines` names, for some variants, the arguments of peers.py that take the place of their own engine."""
    jobs = {job.name: job for job in plan.jobs}
    with TemporaryDirectory() as scratch:
        targets = assign_devices(results, plan, Path(scratch), check_runtimes=False)

        def start(variant: VariantResult, process: int) -> Runner:
            job, target = jobs[variant.name], targets[variant.name]
            log = Path(scratch, f"{results.variants.index(variant)}-{process}.log")
            if variant.name in engines:
                peer = [job.runtime.python or sys.executable, str(Path(__file__).with_name("peers.py"))]
                return PythonRunner(job, plan, target, log, [*peer, *engines[variant.name]])
            return open_runner(job, plan, target, log, Path(scratch))

        Scheduler(results, plan, start).run()
