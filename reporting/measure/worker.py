"""A fresh process that holds one variant and measures on request. It needs numpy and an ExecuTorch runtime alone."""

import faulthandler
import gc
import json
import os
import resource
import sys
import traceback
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from time import perf_counter

from reporting.device.machine import kilobyte_field, read_system_file
from reporting.device.proof import prove_own_device
from reporting.device.runtimes import require_backend
from reporting.device.survey import Target
from reporting.engine.inference import Engine, infer
from reporting.errors import MissingRequirement, ReportError
from reporting.measure.plan import Job, Plan, Window
from reporting.measure.runner import Call, Identity, Trace
from reporting.parakeet.text import Vocabulary
from reporting.process.children import reply
from reporting.process.reviving import revive


class Worker:
    """Everything is imported on construction, so that `load` times the model alone."""

    def __init__(self, job: Job, plan: Plan, target: Target) -> None:
        self.job, self.plan, self.target = job, plan, target
        self.vocabulary = Vocabulary(Path(plan.tokenizer)) if plan.decode else None
        self.open_engine: Callable[[], Engine]
        if job.backend == "torch":
            import transformers

            from reporting.engine.eager import EagerEngine

            # transformers imports each class when it is first named.
            _ = transformers.ParakeetForTDT, transformers.ParakeetFeatureExtractor
            folder = Path(str(job.model_folder))
            self.open_engine = partial(EagerEngine, folder, job.precision, job.torch_device, plan.threads)
        else:
            from reporting.engine.bindings import load_bindings
            from reporting.engine.program import ProgramEngine

            self.bindings = load_bindings(Path(job.runtime.library) if job.runtime.library else None)
            require_backend(job.backend, self.bindings.backends, "The worker's ExecuTorch")
            self.files = Path(str(job.program)), Path(job.data) if job.data else None
            self.open_engine = partial(ProgramEngine, self.bindings, *self.files, plan.threads)

    def load(self) -> None:
        start = perf_counter()
        self.engine = self.open_engine()
        self.load_s = perf_counter() - start
        # A collection that walks torch's import graph would add tens of milliseconds to one sample.
        gc.freeze()

    def infer(self, window: dict[str, object]) -> Call:
        done = asdict(infer(self.engine, revive(Window, window).read(), self.plan.decode))
        tokens = done.pop("tokens")
        return Call(text=self.vocabulary.text(tokens) if self.vocabulary else None, tokens=len(tokens), **done)

    def identify(self) -> Identity:
        runtime = {"runner": "python"} | self.engine.versions
        return Identity(device=prove_own_device(self.target), runtime=runtime, load_s=self.load_s)

    def peak_memory(self) -> int:
        """Linux's own counter comes first, because rusage inherits the peak of the parent."""
        fallback = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return kilobyte_field(read_system_file("/proc/self/status"), "VmHWM") or fallback

    def trace(self, window: dict[str, object], etdump: str) -> Trace:
        from reporting.engine.ceilings import measure_ceilings
        from reporting.engine.tracing import trace_inference

        del self.engine
        trace = Trace()
        if self.job.backend == "torch":
            trace.notes.append("Eager PyTorch has no ExecuTorch event tracer.")
        else:
            try:
                audio = revive(Window, window).read()
                trace_inference(self.bindings, *self.files, audio, self.plan.decode, Path(etdump))
                trace.etdump = etdump
            except ReportError as error:
                trace.notes.append(str(error))
        # A software renderer's limits are the CPU's.
        device = self.target.device
        trace.ceilings = measure_ceilings(device.api if device.kind == "gpu" else "cpu", device.name)
        return trace


def serve() -> None:
    opening = json.loads(sys.stdin.readline())
    worker = Worker(revive(Job, opening["job"]), revive(Plan, opening["plan"]), revive(Target, opening["target"]))
    reply("answer", value=None)
    for line in sys.stdin:
        request = json.loads(line)
        value = getattr(worker, request.pop("call"))(**request)
        reply("answer", value=asdict(value) if isinstance(value, Call | Identity | Trace) else value)


if __name__ == "__main__":
    faulthandler.enable()
    # A core dump of a loaded model would fill the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        serve()
    except Exception as error:
        if not isinstance(error, ReportError):
            traceback.print_exc()
        cause = "It ran out of memory." if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"
        sys.stdout.flush()
        message = str(error) if isinstance(error, ReportError) else cause
        reply("error", message=message, missing=isinstance(error, MissingRequirement))
        os._exit(1)
