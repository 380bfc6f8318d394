"""Makes one variant's calls, and writes down what they gave."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from reporting.backends.contract.variant import check_variant
from reporting.measure.plan import Plan, Window
from reporting.measure.runner import Call, Fault, Identity, Runner
from reporting.results.schema import Change, Clip, Disturbance, Phase, Timing, VariantResult
from reporting.system.cores import usable_cores
from reporting.system.errors import MissingRequirement


class Recorder:
    def __init__(self, variant: VariantResult, plan: Plan, began: float) -> None:
        self.variant, self.plan, self.began = variant, plan, began
        self.job = next((job for job in plan.jobs if job.name == variant.name), None)
        self.process = 0
        self.runner: Runner
        self.missing = False
        """It failed for want of a device or runtime."""
        self.first_text: dict[Window, str] = {}

    @property
    def is_ok(self) -> bool:
        return self.variant.status == "ok"

    @property
    def is_reference(self) -> bool:
        """The others' divergence is measured along its decoding path."""
        return bool(self.job and self.job.leads)

    @property
    def cores_needed(self) -> int:
        """Of this machine's CPU, for a call to go at full speed."""
        if self.job and self.job.runtime.adb:
            return 0
        if self.variant.device and self.variant.device.kind == "gpu":
            return 1
        # Upstream's binaries and software renderers choose their own number of threads.
        on_cpu = self.variant.device and self.variant.device.kind == "cpu"
        obeys = on_cpu and not (self.job and self.job.runtime.binaries)
        return self.plan.threads if obeys and self.plan.threads else len(usable_cores())

    @contextmanager
    def faults(self) -> Iterator[None]:
        """A fault fails this variant, and the others go on."""
        try:
            yield
        except Fault as fault:
            self.variant.fail(str(fault), fault.log_tail)
            if fault.missing:
                self.missing, self.variant.device = True, None

    def warn(self, *warnings: str) -> None:
        self.variant.warnings = list(dict.fromkeys([*self.variant.warnings, *warnings]))

    def spoil(self, timing: Timing, cause: Disturbance) -> None:
        timing.busy = True
        if cause not in self.variant.disturbances:
            self.variant.disturbances.append(cause)

    def note_identity(self, identity: Identity) -> None:
        """Now that its runtime is known, its backend may still refuse the variant."""
        variant = self.variant
        variant.device, variant.runtime, variant.simulation = identity.device, identity.runtime, identity.simulation
        variant.outputs_checked = identity.outputs_checked
        try:
            check_variant(variant, self.plan.max_seconds)
        except MissingRequirement as error:
            raise Fault(str(error), missing=True) from error

    def run_clip(
        self, clip: Clip, phase: Phase, round_index: int, after: Callable[[], None] = lambda: None
    ) -> list[Call]:
        """Window by window, as one timing. `after` follows each window, and is not timed."""
        started_s, calls = time.monotonic() - self.began, []
        for window in self.plan.windows(clip):
            calls.append(self.run_window(clip, window, phase))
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

    def run_window(self, clip: Clip, window: Window, phase: Phase) -> Call:
        call = self.runner.infer(window)
        if not call.finite and clip.id not in self.variant.non_finite_clips:
            self.variant.non_finite_clips.append(clip.id)
        if call.text is not None and (before := self.first_text.setdefault(window, call.text)) != call.text:
            noted = any((change.clip, change.phase) == (clip.id, phase) for change in self.variant.changes)
            if not noted:
                self.variant.changes.append(Change(clip=clip.id, phase=phase, before=before, after=call.text))
        return call


def _total(seconds: list[float | None]) -> float | None:
    return None if None in seconds else sum(filter(None, seconds), 0.0)
