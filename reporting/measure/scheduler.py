"""Variants take turns, in fresh processes, so that drift and process-to-process variation land in the interval."""

import time
from collections.abc import Sequence
from functools import partial
from math import inf
from pathlib import Path

from reporting.measure import cpu_load
from reporting.measure.batches import BATCH_SECONDS, Batches, Judge
from reporting.measure.plan import Plan
from reporting.measure.processes import MemoryGroup, OpenRunner, Processes, rotated, running
from reporting.measure.recorder import Recorder
from reporting.measure.runner import Trace
from reporting.measure.stats.race import MOST_PROCESSES, rounds_for, undecided
from reporting.measure.stats.speed import speed_of, weights_of
from reporting.results.schema import Clip, Phase, Results, Timing, VariantResult
from reporting.system.progress import Progress, Step, silent

RETAKING_SHARE = 1 / 4
"""Of `sampling_seconds`: for waiting until the machine is quiet, and timing the spoilt rounds again."""


class Scheduler:
    """Times, transcripts and faults go into `results`. Without a `judge`, every clip is transcribed."""

    def __init__(
        self,
        results: Results,
        plan: Plan,
        open_runner: OpenRunner,
        progress: Progress = silent,
        traces: Path = Path(),
        judge: Judge | None = None,
    ) -> None:
        self.results, self.plan, self.progress = results, plan, progress
        self._traces, self._judge = traces, judge
        by_id = {clip.id: clip for clip in results.clips}
        self._timed = [by_id[clip] for clip in results.timed_clips]
        self._processes = Processes(open_runner, self._timed[0], progress)
        self._began = time.monotonic()
        self._deadline = self._began + (plan.decide_seconds or inf)
        # A stand-in model has no winner, so its times are not worth a wait.
        self._is_real = weights_of(results) == "real"
        self._retakes, self._retaking_s = self._is_real and cpu_load.can_watch(), 0.0

    def run(self, variant_groups: Sequence[Sequence[VariantResult]] | None = None) -> dict[str, Trace]:
        """The variants of a group are loaded at once. By default they are all one group. Traces are by name."""
        everyone = [
            [Recorder(variant, self.plan, self._began) for variant in group]
            for group in variant_groups or [self.results.variants]
        ]
        # The references go first, since the others follow their paths.
        groups = [timed for group in everyone if (timed := [each for each in group if not each.variant.simulated])]
        groups.sort(key=lambda group: not any(each.job.leads for each in group))
        try:
            self._time_as_planned(groups)
            clips, contenders = self._transcribe(groups)
            traces = self._trace(groups) if self.plan.profile else {}
            for simulation in (each for group in everyone for each in group if each.variant.simulated):
                self._transcribe_clips([simulation], clips)
            self._sample_until_decided(groups, contenders)
            self._processes.close()
        finally:
            self._processes.kill()
        return traces

    def _time_as_planned(self, groups: list[MemoryGroup]) -> None:
        shares = self.plan.shares()
        for process, rounds in enumerate(shares):
            # The last turn is the first group's, whose processes go on to transcribe.
            for group in rotated(groups, process - len(shares) + 2):
                # By the last process every variant's files have been read once, so their cold starts are alike.
                self._processes.start(group, process, rounds[0], alone=rounds is shares[-1])
                self._time(group, self._timed, rounds)

    def _sample_until_decided(self, groups: list[MemoryGroup], contenders: set[str]) -> None:
        """Only the undecided variants go on, on the table's clip, so that their turns lie close together."""
        deadline = min(time.monotonic() + self.plan.sampling_seconds - self._retaking_s, self._deadline)
        variants, first_round, longest_s = self.results.variants, self.plan.repeats, 0.0
        racing = contenders if self.plan.contest and self._is_real else set()
        for _ in range(len(self.plan.shares()), MOST_PROCESSES):
            began, count, process = time.monotonic(), 0, self._processes.next_number
            if began + longest_s >= deadline:
                return
            timed = [each for group in groups for each in running(group)]
            speeds = {each.variant.name: speed for each in timed if (speed := speed_of(self.results, each.variant))}
            names = undecided(variants, speeds, racing, self.plan.latency_tolerance)
            spoilt = [each for each in timed if each.variant.name in speeds and speeds[each.variant.name].busy]
            if spoilt and self._retakes and self._processes.are_undisturbed(spoilt):
                names |= {each.variant.name for each in spoilt}
            if not names:
                return
            for group in rotated([chosen for group in groups if (chosen := _named(group, names))], process):
                self._processes.start(group, process, first_round)
                for recorder in running(group):
                    recorder.variant.processes[-1].extra = True
                count = count or rounds_for(time.monotonic() - began, sum(speeds[name].time.value for name in names))
                self._time(group, self._timed[:1], range(first_round, first_round + count), deadline)
            first_round, longest_s = first_round + count, max(longest_s, time.monotonic() - began)

    def _time(self, group: MemoryGroup, clips: list[Clip], rounds: range, deadline: float = inf) -> None:
        """Clip by clip, since a call at a new length is not a warm one."""
        for clip in clips:
            spoilt, last = self._take_rounds(group, clip, rounds), rounds.stop
            while spoilt and self._may_retake() and (began := time.monotonic()) < min(deadline, self._deadline):
                self.progress(Step("The machine is busy or hot: waiting to time some rounds again"))
                if self._processes.are_undisturbed(group):
                    spoilt, last = self._take_rounds(group, clip, range(last, last + spoilt)), last + spoilt
                self._retaking_s += time.monotonic() - began
        self._processes.read_peak_memory()

    def _take_rounds(self, group: MemoryGroup, clip: Clip, rounds: range) -> int:
        """Returns how many of them were spoilt."""
        turns: list[tuple[Phase, int]] = [("warmup", rounds[0])] * self.plan.warmup
        turns += [("warm", round_index) for round_index in rounds]
        samples = list[Timing]()
        with self._processes.watching(group) as cpu:
            for phase, round_index in turns:
                self.progress(self._timing_step(group, round_index))
                for recorder in running(rotated(group, round_index)):
                    if recorder.runner.cold and phase == "warmup":
                        continue
                    with recorder.guarded():
                        recorder.run_clip(clip, "first" if recorder.runner.cold else phase, round_index)
                        samples.append(timing := recorder.variant.timings[-1])
                        cpu.add(partial(recorder.spoil, timing), recorder.cores_needed)
                        if recorder.runner.rest():
                            recorder.spoil(timing, "heat")
                cpu.end_spell_if_due()
        return len({timing.round for timing in samples if timing.busy and timing.phase != "warmup"})

    def _timing_step(self, group: MemoryGroup, round_index: int) -> Step:
        if round_index < self.plan.repeats:
            return Step("Timing: round", round_index + 1, self.plan.repeats)
        names = ", ".join(recorder.variant.name for recorder in group)
        return Step(f"Taking more samples of {names}:", note=f"round {round_index + 1}")

    def _may_retake(self) -> bool:
        return self._retakes and self._retaking_s < RETAKING_SHARE * self.plan.sampling_seconds

    def _transcribe(self, groups: list[MemoryGroup]) -> tuple[list[Clip], set[str]]:
        """Returns the clips that were reached, and the variants of which the fastest has to be known."""
        if self._judge is None or self.plan.decide_seconds is None:
            for group in groups:
                self._transcribe_clips(group, self.results.clips)
            return self.results.clips, {variant.name for variant in self.results.variants}
        # Groups are loaded anew for each batch, which has to be worth that.
        batch_seconds = BATCH_SECONDS * (4 if len(groups) > 1 else 1)
        batches = Batches(self.results, self.plan.seed, self.plan.decide_seconds, batch_seconds)
        for clips, names in batches.turns(self._judge, self._deadline, self.progress):
            for group in groups:
                self._transcribe_clips(_named(group, names), clips)
        return batches.clips, self._judge.finalists(self.results)

    def _transcribe_clips(self, group: MemoryGroup, clips: list[Clip]) -> None:
        """A variant's first clips are followed by the checks that it gets once."""
        for recorder in sorted(self._processes.provide(group), key=lambda each: not each.job.leads):
            variant = recorder.variant
            before = sum(timing.phase == "corpus" for timing in variant.timings)
            with self._processes.watching([recorder]) as cpu, recorder.guarded():
                for number, clip in enumerate(clips, before + 1):
                    self.progress(Step(f"{variant.name}: clip", number, len(self.results.clips)))
                    recorder.transcribe(clip)
                    cpu.add(partial(recorder.spoil, variant.timings[-1]), recorder.cores_needed)
                    cpu.end_spell_if_due()
                if recorder.runner.rest():
                    for timing in variant.timings[-len(clips) :]:
                        recorder.spoil(timing, "heat")
                if not before and not variant.simulated:
                    recorder.check_order(self.results.clips)
                    recorder.measure_energy(self._timed[0])
                    if self._is_real:
                        recorder.check_long_input()
                    recorder.runner.rest()

    def _trace(self, groups: list[MemoryGroup]) -> dict[str, Trace]:
        traces = {}
        for group in reversed(groups):
            for recorder in self._processes.provide(group):
                self.progress(Step(f"{recorder.variant.name}: profiling"))
                etdump = self._traces / f"{self.results.variants.index(recorder.variant)}.etdump"
                traces[recorder.variant.name] = recorder.trace(self._timed[0], etdump)
        return traces


def _named(group: MemoryGroup, names: set[str]) -> MemoryGroup:
    return [recorder for recorder in group if recorder.variant.name in names]
