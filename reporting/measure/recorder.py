"""Makes one variant's calls, and writes down what they gave."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import ceil
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

from reporting.backends.contract.job import Job
from reporting.backends.contract.variant import check_variant
from reporting.backends.devices.nvml import gauge_of
from reporting.backends.registry import backend_named
from reporting.measure.plan import Plan, Window
from reporting.measure.runner import Call, Fault, Runner, Trace
from reporting.parakeet.transcriber.joining import join, join_texts, text_of
from reporting.parakeet.transcriber.windows import bounds
from reporting.results.schema import (
    SAMPLE_RATE,
    Change,
    Clip,
    Disturbance,
    Divergence,
    Phase,
    Process,
    Timing,
    VariantResult,
)
from reporting.system.cores import usable_cores
from reporting.system.errors import MissingRequirement

# NVML's energy counter moves about ten times a second.
BURST_SECONDS = 1.5
# On long audio, a sound runtime may drop a repetition or mishear a word. An overrun buffer leaves few words right.
_FEWEST_REPEATS, _SHARE_KEPT = 4, 0.6


class Recorder:
    runner: Runner
    process = 0
    """The number of the runner's process."""

    def __init__(self, variant: VariantResult, plan: Plan, began: float) -> None:
        self.variant, self.plan, self.began = variant, plan, began
        bare = Job(name=variant.name, backend=variant.backend, precision=variant.precision)
        self.job = next((job for job in plan.jobs if job.name == variant.name), bare)
        self._first_text: dict[Window, str] = {}

    @property
    def cores_needed(self) -> int:
        """Of this machine's CPU, for a call to go at full speed."""
        kind = self.variant.device.kind if self.variant.device else None
        if self.job.runtime.adb:
            return 0
        if kind == "gpu":
            return 1
        # Upstream's binaries and software renderers choose their own number of threads.
        obeys = kind == "cpu" and not self.job.runtime.binaries
        return self.plan.threads if obeys and self.plan.threads else len(usable_cores())

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """A fault fails this variant and ends its process. The others go on."""
        try:
            yield
        except Fault as fault:
            self.fail(fault)
        if self.variant.status != "ok":
            self.runner.kill()

    def fail(self, fault: Fault) -> None:
        self.variant.fail(str(fault), fault.log_tail)
        if fault.missing:
            self.variant.status, self.variant.device = "skipped", None

    def warn(self, *warnings: str) -> None:
        self.variant.warnings = list(dict.fromkeys([*self.variant.warnings, *warnings]))

    def spoil(self, timing: Timing, cause: Disturbance) -> None:
        timing.busy = True
        if cause not in self.variant.disturbances:
            self.variant.disturbances.append(cause)

    def load(self, clip: Clip, round_index: int, started_alone: float | None) -> None:
        """Up to the first call and the proof of the device. `started_alone` is when its cold start began."""
        variant, runner, gauge = self.variant, self.runner, gauge_of(self.variant.device)
        used_before = gauge.used_bytes() if gauge else None
        runner.load()
        self.run_clip(clip, "first", round_index)
        transcribed, identity = time.monotonic(), runner.identify()
        variant.device, variant.runtime, variant.simulation = identity.device, identity.runtime, identity.simulation
        variant.outputs_checked = identity.outputs_checked
        try:
            check_variant(variant, self.plan.max_seconds)  # Now that its runtime is known.
        except MissingRequirement as error:
            raise Fault(str(error), missing=True) from error
        if self.job.leads and not variant.processes and not clip.cuts:
            variant.steps = runner.decoding_steps()
        variant.processes.append(process := Process(index=self.process, load_s=identity.load_s))
        if started_alone is not None:
            process.cold_start_s = identity.cold_start_s or transcribed - started_alone
        if gauge and used_before is not None and runner.pid:
            # Where NVML knows the worker by another id, what the GPU gained during the load is taken.
            gained = max(0, (gauge.used_bytes() or 0) - used_before)
            process.gpu_memory_bytes = gauge.processes().get(runner.pid) or gained or None
        runner.rest()

    def run_clip(
        self, clip: Clip, phase: Phase, round_index: int, after: Callable[[], None] = lambda: None
    ) -> list[Call]:
        """Window by window, as one timing. `after` follows each window, and is not timed."""
        started_s, calls = time.monotonic() - self.began, []
        for window in self.plan.windows(clip):
            calls.append(self._run_window(clip, window, phase))
            after()
        self.variant.timings.append(
            Timing(
                process=self.process,
                round=round_index,
                clip=clip.id,
                phase=phase,
                started_s=started_s,
                preprocess_s=sum(call.preprocess_s for call in calls),
                encoder_s=sum(call.encoder_s for call in calls),
                decode_s=_total([call.decode_s for call in calls]),
                frames=sum(call.frames for call in calls),
                tokens=sum(call.tokens for call in calls),
                runtime_s=_total([call.runtime_s for call in calls]),
            )
        )
        return calls

    def _run_window(self, clip: Clip, window: Window, phase: Phase) -> Call:
        call = self.runner.infer(window)
        if not call.finite and clip.id not in self.variant.non_finite_clips:
            self.variant.non_finite_clips.append(clip.id)
        if call.text is not None and (before := self._first_text.setdefault(window, call.text)) != call.text:
            noted = any((change.clip, change.phase) == (clip.id, phase) for change in self.variant.changes)
            if not noted:
                self.variant.changes.append(Change(clip=clip.id, phase=phase, before=before, after=call.text))
        return call

    def transcribe(self, clip: Clip) -> None:
        """Cut and joined as the shipped transcriber does it, but with no second try for speech that got no words."""
        variant, key = self.variant, f"{self.job.weights}/{clip.sha256}"
        if self.job.leads:
            paths = self.plan.paths[key] = []
            calls = self.run_clip(clip, "corpus", 0, lambda: paths.append(self.runner.record_path()))
        else:
            calls = self._transcribe_along(clip, iter(self.plan.paths.get(key, [])))
        windows = bounds(clip.cuts, clip.overlaps, clip.samples)
        if timed := [call.words for call in calls if call.words is not None]:
            variant.words[clip.id] = list(join(zip(windows, timed, strict=True)))
            variant.transcripts[clip.id] = text_of(variant.words[clip.id])
        elif self.plan.decode:
            variant.transcripts[clip.id] = join_texts(windows, [call.text or "" for call in calls])

    def _transcribe_along(self, clip: Clip, paths: Iterator[str | None]) -> list[Call]:
        """Also measures the divergence from the reference's paths, while the worker still has each window's frames."""
        found: list[Divergence | None] = []

        def follow() -> None:
            found.append(self.runner.divergence_from(path) if (path := next(paths, None)) else None)

        calls = self.run_clip(clip, "corpus", 0, follow)
        if len(windows := list(filter(None, found))) == len(found):
            self.variant.divergence[clip.id] = Divergence(
                steps=sum(each.steps for each in windows),
                kl=sum(each.kl for each in windows),
                top_differs=sum(each.top_differs for each in windows),
            )
        return calls

    def check_order(self, clips: list[Clip]) -> None:
        """Long, short, long: a runtime that resizes its tensors can leave state behind between lengths."""
        if self.runner.cold or not self.plan.decode:
            return
        windows = [(clip, window) for clip in clips for window in self.plan.windows(clip)]
        short = min(windows, key=lambda pair: pair[1].samples)
        long = max(windows, key=lambda pair: pair[1].samples)
        if short[1].samples == long[1].samples:
            short = long[0], replace(long[1], samples=max(1, long[1].samples // 4))
        for round_index, (clip, window) in enumerate((long, short, long)):
            if window.samples == clip.samples:
                self.run_clip(clip, "order", round_index)
            else:
                self._run_window(clip, window, "order")

    def check_long_input(self) -> None:
        """For a doubtful runtime: some speech, repeated up to the export's bound, has to give its words again."""
        bound = self.plan.max_seconds
        if not backend_named(self.variant.backend).doubts_long_input(self.variant, bound):
            return
        window = max(self._first_text, key=lambda each: len(self._first_text[each]) / each.samples)
        repeats = max(_FEWEST_REPEATS, ceil(bound / window.seconds))
        piece = replace(window, samples=int(bound * SAMPLE_RATE) // repeats)
        with NamedTemporaryFile(prefix="parakeet-report-") as file:
            np.tile(piece.read(), repeats).tofile(file.name)
            whole = Window(file=file.name, offset=0, samples=repeats * piece.samples)
            once, heard = (re.findall(r"\w+", (self.runner.infer(each).text or "").lower()) for each in (piece, whole))
        kept = (Counter(once * repeats) & Counter(heard)).total()
        if not once or kept < _SHARE_KEPT * max(len(once) * repeats, len(heard)):
            raise Fault(
                "Its runtime does not tell its version, and is not shown to be right on long audio: "
                f"{piece.seconds:.1f} s of speech gave {len(once)} words, and {repeats} times that speech gave "
                f"{len(heard)}, of which {kept} match. Use a later runtime, or another precision."
            )

    def measure_energy(self, clip: Clip) -> None:
        """The whole board's energy over back-to-back inferences, unless another process has been computing on it."""
        gauge = gauge_of(self.variant.device)
        if gauge is None or self.runner.cold or "gpu" in self.variant.disturbances or gauge.joules() is None:
            return
        window = self.plan.windows(clip)[0]
        self._run_window(clip, window, "warm")
        before, audio_seconds, deadline = gauge.joules(), 0.0, time.monotonic() + BURST_SECONDS
        while time.monotonic() < deadline:
            self._run_window(clip, window, "warm")
            audio_seconds += window.seconds
        after = gauge.joules()
        if before is not None and after is not None and after > before:
            self.variant.joules_per_audio_second = (after - before) / audio_seconds

    def trace(self, clip: Clip, etdump: Path) -> Trace:
        """The measurements are complete, so a fault here costs the profile alone."""
        try:
            return self.runner.trace(self.plan.windows(clip)[0], etdump)
        except Fault as fault:
            self.warn(f"It has no profile. {fault}")
            return Trace(notes=[str(fault)])


def _total(seconds: list[float | None]) -> float | None:
    return None if None in seconds else sum(filter(None, seconds), 0.0)
