"""Variants take turns, in fresh processes, so that drift and process-to-process variation land in the interval."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from reporting.backends.devices.nvml import gauge_of
from reporting.measure import passes
from reporting.measure.plan import Plan
from reporting.measure.quiet import CpuWatch
from reporting.measure.recorder import Recorder
from reporting.measure.runner import Runner, Trace
from reporting.measure.stopping import MOST_PROCESSES, StoppingRule, rounds_for
from reporting.results.schema import Clip, Phase, Process, Results, VariantResult
from reporting.system.progress import Progress, Step, silent

T = TypeVar("T")


@dataclass(kw_only=True)
class Outcome:
    """By variant name."""

    traces: dict[str, Trace] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    """These failed for want of a device or runtime."""


class Scheduler:
    """`open_runner(variant, process)` starts a fresh process. Times, transcripts and faults go into `results`."""

    def __init__(
        self,
        results: Results,
        plan: Plan,
        open_runner: Callable[[VariantResult, int], Runner],
        progress: Progress = silent,
        traces: Path = Path(),
    ) -> None:
        self.results, self.plan, self.open_runner, self.progress = results, plan, open_runner, progress
        self._traces = traces
        by_id = {clip.id: clip for clip in results.clips}
        self._timed = [by_id[clip] for clip in results.timed_clips]
        self._cpu = CpuWatch()
        self._outcome = Outcome()

    def run(self, groups: Sequence[Sequence[VariantResult]] | None = None) -> Outcome:
        """The variants of a group are loaded at once. By default they are all one group."""
        began = time.monotonic()
        teams = [[Recorder(each, self.plan, began) for each in group] for group in groups or [self.results.variants]]
        for process, rounds in enumerate(self.plan.shares()):
            is_last, order = rounds.stop == self.plan.repeats, _rotated(teams, process)
            # The last process transcribes, and the references go first, since the others follow their paths.
            for team in sorted(order, key=lambda team: is_last and not any(each.leads for each in team)):
                if timed := [each for each in team if not each.variant.simulated]:
                    with self._started(timed, process, rounds[0]):
                        self._time(timed, self._timed, rounds)
                        if is_last:
                            self._each(sorted(timed, key=lambda each: not each.leads), self._finish)
        for recorder in (each for team in teams for each in team if each.variant.simulated):
            with self._started([recorder], 0, 0):
                self._each([recorder], lambda each: passes.transcribe_corpus(each, self.results.clips, self.progress))
        self._sample_until_decided(teams)
        self._warn(self._cpu.warning())
        self._outcome.missing = [each.variant.name for team in teams for each in team if each.missing]
        return self._outcome

    def _sample_until_decided(self, teams: list[list[Recorder]]) -> None:
        """Only the undecided variants go on, on the table's clip, so that their turns lie close together."""
        rule, first_round, longest_s = StoppingRule.of(self.results), self.plan.repeats, 0.0
        deadline = time.monotonic() + rule.seconds
        for process in range(len(self.plan.shares()), MOST_PROCESSES):
            began, count = time.monotonic(), 0
            speeds = rule.undecided(self.results, [each.variant for team in teams for each in _playing(team)])
            if not speeds or began + longest_s >= deadline:
                return
            for team in _rotated([[each for each in team if each.variant.name in speeds] for team in teams], process):
                if team:
                    with self._started(team, process, first_round):
                        round_s = sum(speed.time.value for speed in speeds.values())
                        count = count or rounds_for(time.monotonic() - began, round_s)
                        self._time(team, self._timed[:1], range(first_round, first_round + count))
            first_round, longest_s = first_round + count, max(longest_s, time.monotonic() - began)

    @contextmanager
    def _started(self, team: list[Recorder], process: int, round_index: int) -> Iterator[None]:
        """A fresh process for each variant, loaded and past its first call."""
        self._check_gpus(team, loaded=False)
        with ExitStack() as runners:
            for recorder in _playing(team):
                with recorder.faults():
                    recorder.process, recorder.runner = process, self.open_runner(recorder.variant, process)
                    runners.callback(recorder.runner.kill)
            self._each(team, lambda recorder: recorder.runner.ready())
            self._each(_rotated(team, process), lambda recorder: self._load(recorder, round_index))
            yield
            with ThreadPoolExecutor() as pool:
                list(pool.map(lambda recorder: recorder.warn(recorder.runner.close()), _playing(team)))

    def _load(self, recorder: Recorder, round_index: int) -> None:
        variant, runner = recorder.variant, recorder.runner
        planned = len(self.plan.shares())
        extra = recorder.process >= planned
        if not extra:
            self.progress(Step(f"{variant.name}: loading, process", recorder.process + 1, planned))
        gauge = gauge_of(variant.device)
        used_before = gauge.used_bytes() if gauge else None
        runner.load()
        recorder.run_clip(self._timed[0], "first", round_index)
        identity = runner.identify()
        variant.device, variant.runtime, variant.simulation = identity.device, identity.runtime, identity.simulation
        if recorder.leads and not variant.processes and not self._timed[0].cuts:
            variant.steps = runner.decoding_steps()
        variant.processes.append(Process(index=recorder.process, load_s=identity.load_s, extra=extra))
        if gauge and used_before is not None and runner.pid:
            # Where NVML knows the worker by another id, what the GPU gained during the load stands in.
            gained = max(0, (gauge.used_bytes() or 0) - used_before)
            variant.processes[-1].gpu_memory_bytes = gauge.processes().get(runner.pid) or gained or None
        recorder.warn(runner.rest())

    def _time(self, team: list[Recorder], clips: list[Clip], rounds: range) -> None:
        """Clip by clip, since a call at a new length is not a warm one."""
        for clip in clips:
            turns: list[tuple[Phase, int]] = [("warmup", rounds[0])] * self.plan.warmup
            turns += [("warm", round_index) for round_index in rounds]
            with self._cpu.watching([pid for recorder in _playing(team) if (pid := recorder.runner.pid)]):
                for phase, round_index in turns:
                    self.progress(self._timing_step(team, round_index))
                    for recorder in _playing(_rotated(team, round_index)):
                        if recorder.runner.cold and phase == "warmup":
                            continue
                        with recorder.faults():
                            recorder.run_clip(clip, "first" if recorder.runner.cold else phase, round_index)
                            recorder.warn(recorder.runner.rest())
                        if not recorder.in_play:
                            recorder.runner.kill()
        self._check_gpus(team, loaded=True)
        self._each(team, _read_peak_memory)

    def _timing_step(self, team: list[Recorder], round_index: int) -> Step:
        if round_index < self.plan.repeats:
            return Step("Timing: round", round_index + 1, self.plan.repeats)
        names = ", ".join(recorder.variant.name for recorder in team)
        return Step(f"Still undecided between {names}:", note=f"round {round_index + 1}")

    def _finish(self, recorder: Recorder) -> None:
        passes.measure_energy(recorder, self._timed[0])
        passes.transcribe_corpus(recorder, self.results.clips, self.progress)
        passes.check_order(recorder, self.results.clips)
        if self.plan.profile:
            self.progress(Step(f"{recorder.variant.name}: profiling"))
            etdump = self._traces / f"{self.results.variants.index(recorder.variant)}.etdump"
            self._outcome.traces[recorder.variant.name] = passes.trace(recorder, self._timed[0], etdump)
        recorder.warn(recorder.runner.rest())

    def _each(self, team: list[Recorder], step: Callable[[Recorder], object]) -> None:
        for recorder in _playing(team):
            with recorder.faults():
                step(recorder)
            if not recorder.in_play:
                recorder.runner.kill()

    def _check_gpus(self, team: list[Recorder], loaded: bool) -> None:
        """Counts processes, because their ids may be those of a container's host."""
        devices = [device for each in _playing(team) if (device := each.variant.device) and device.kind == "gpu"]
        for device in devices:
            ours = sum(other.details.get("uuid") == device.details.get("uuid") for other in devices) if loaded else 0
            if (gauge := gauge_of(device)) and len(gauge.processes()) > ours:
                self._warn(f"Another process was using the GPU ({device.name}) during the measurements.")

    def _warn(self, warning: str | None) -> None:
        if warning and warning not in self.results.warnings:
            self.results.warnings.append(warning)


def _read_peak_memory(recorder: Recorder) -> None:
    recorder.variant.processes[-1].peak_memory_bytes = recorder.runner.peak_memory()


def _playing(team: list[Recorder]) -> Iterator[Recorder]:
    return (recorder for recorder in team if recorder.in_play)


def _rotated(items: list[T], turn: int) -> list[T]:
    turn %= max(1, len(items))
    return items[turn:] + items[:turn]
