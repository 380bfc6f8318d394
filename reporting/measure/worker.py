"""A fresh process that holds one variant and measures on request. It needs numpy and the variant's runtime alone."""

import faulthandler
import gc
import json
import os
import platform
import resource
import sys
import traceback
from dataclasses import asdict
from pathlib import Path
from time import perf_counter
from typing import Any

from reporting.backends.contract.devices import Target
from reporting.backends.contract.job import Job, loader_for
from reporting.backends.devices.machine import kilobyte_field, read_system_file
from reporting.backends.registry import devices_of
from reporting.measure.divergence import divergence_from, record_path
from reporting.measure.plan import Plan, Window
from reporting.measure.runner import Call, Identity, Trace
from reporting.parakeet.inference import infer
from reporting.parakeet.text import Vocabulary
from reporting.parakeet.transcriber.joining import text_of
from reporting.results.from_json import from_dict
from reporting.results.schema import Divergence
from reporting.system.children import reply
from reporting.system.errors import MissingRequirement, ReportError


class Worker:
    def __init__(self, job: Job, plan: Plan, target: Target) -> None:
        self.job, self.plan, self.target = job, plan, target
        self.vocabulary = Vocabulary(plan.tokenizer_of(job)) if plan.decode else None
        self.loader = loader_for(job)

    def load(self) -> None:
        start = perf_counter()
        self.engine = self.loader.load(self.plan.threads)
        self.load_s = perf_counter() - start
        # A collection that walks torch's import graph would add tens of milliseconds to one sample.
        gc.freeze()

    def infer(self, window: dict[str, object]) -> Call:
        part = from_dict(Window, window)
        done = dict(vars(infer(self.engine, part.read(), self.plan.decode)))
        tokens, self._encoded = done.pop("tokens"), done.pop("encoded")
        words = self.vocabulary.words(tokens, part.seconds) if self.vocabulary else None
        return Call(text=None if words is None else text_of(words), words=words, tokens=len(tokens), **done)

    def record_path(self) -> str | None:
        return record_path(self.engine.decoder, self._encoded)

    def decoding_steps(self) -> list[dict[str, object]]:
        """Only a transducer keeps its choices."""
        decoder: Any = self.engine.decoder
        assert self.vocabulary
        return [
            {"frame": choice.start, "piece": "" if choice.id == decoder.blank else self.vocabulary.text([choice])}
            for choice in getattr(decoder, "choices", [])
        ]

    def divergence_from(self, path: str) -> Divergence | None:
        return divergence_from(path, self.engine.decoder, self._encoded)

    def identify(self) -> Identity:
        return Identity(
            device=devices_of(self.target.device.api).prove_own(self.target),
            runtime={"runner": "python", "python": platform.python_version()} | self.engine.versions,
            load_s=self.load_s,
            outputs_checked=getattr(self.engine, "shows_outputs", True),
            simulation=getattr(self.engine, "simulation", None),
        )

    def peak_memory(self) -> int:
        """Linux's own counter comes first, because rusage inherits the peak of the parent."""
        fallback = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return kilobyte_field(read_system_file("/proc/self/status"), "VmHWM") or fallback

    def trace(self, window: dict[str, object], etdump: str) -> Trace:
        from reporting.measure.ceilings import measure_ceilings

        del self.engine
        trace = Trace()
        try:
            self.loader.trace(from_dict(Window, window).read(), self.plan.decode, Path(etdump))
            trace.etdump = etdump
        except ReportError as error:
            trace.notes.append(str(error))
        # A software renderer's limits are the CPU's.
        device = self.target.device
        if device.kind != "unproven":
            trace.ceilings = measure_ceilings(device.api if device.kind == "gpu" else "cpu", device.name)
        return trace


def serve() -> None:
    opening = json.loads(sys.stdin.readline())
    worker = Worker(
        from_dict(Job, opening["job"]), from_dict(Plan, opening["plan"]), from_dict(Target, opening["target"])
    )
    reply("answer", value=None)
    for line in sys.stdin:
        request = json.loads(line)
        value = getattr(worker, request.pop("call"))(**request)
        reply("answer", value=asdict(value) if isinstance(value, Call | Divergence | Identity | Trace) else value)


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
