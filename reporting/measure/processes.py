"""Starts a fresh process for each variant of a group, and ends those of the group before."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from reporting.backends.devices.nvml import gauge_of
from reporting.measure.cpu_load import CpuWatch, is_busy
from reporting.measure.recorder import Recorder
from reporting.measure.runner import Fault, Runner
from reporting.results.schema import Clip, VariantResult
from reporting.system.progress import Progress, Step

T = TypeVar("T")
MemoryGroup = list[Recorder]
"""Variants that fit in memory together."""
OpenRunner = Callable[[VariantResult, int], Runner]
"""Starts a variant's process of that number."""


class Processes:
    """The processes that are running now. Each makes its first call on `clip`."""

    def __init__(self, open_runner: OpenRunner, clip: Clip, progress: Progress) -> None:
        self._open_runner, self._clip, self._progress = open_runner, clip, progress
        self._running: MemoryGroup = []
        self.next_number = 0

    def start(self, group: MemoryGroup, number: int, round_index: int = 0, *, alone: bool = False) -> None:
        """They start side by side, which is quicker, or each `alone`, which gives the time of a cold start."""
        self.close()
        self.next_number = max(self.next_number, number + 1)
        order = rotated(running(group), number)
        for starting in [[each] for each in order] if alone else [order]:
            began = time.monotonic()
            for recorder in starting:
                try:
                    recorder.process, recorder.runner = number, self._open_runner(recorder.variant, number)
                    self._running.append(recorder)
                except Fault as fault:
                    recorder.fail(fault)
            for recorder in running(starting):
                with recorder.guarded():
                    recorder.runner.ready()
            for recorder in running(starting):
                self._progress(Step(f"{recorder.variant.name}: loading", note=f"process {number + 1}"))
                with recorder.guarded():
                    recorder.load(self._clip, round_index, began if alone else None)

    def provide(self, group: MemoryGroup) -> MemoryGroup:
        """Those that have not failed, each with a process. Starts none if all of them have one."""
        if any(recorder not in self._running for recorder in running(group)):
            self.start(group, self.next_number)
        return running(group)

    def _watch_cpu(self) -> CpuWatch:
        return CpuWatch([pid for recorder in running(self._running) if (pid := recorder.runner.pid)])

    @contextmanager
    def watching(self, group: MemoryGroup) -> Iterator[CpuWatch]:
        """Spoils the timings that it surrounds if the GPU is busy before or after them, and watches the CPU."""
        firsts, crowded = {each: len(each.variant.timings) for each in group}, self._on_a_busy_gpu(group)
        yield (cpu := self._watch_cpu())
        cpu.finish()
        for recorder in crowded | self._on_a_busy_gpu(group):
            for timing in recorder.variant.timings[firsts[recorder] :]:
                recorder.spoil(timing, "gpu")

    def are_undisturbed(self, group: MemoryGroup) -> bool:
        taken = self._watch_cpu().end_spell()
        for recorder in running(group):
            with recorder.guarded():
                if is_busy(taken, recorder.cores_needed) or (recorder in self._running and recorder.runner.rest()):
                    return False
        return not self._on_a_busy_gpu(group)

    def read_peak_memory(self) -> None:
        for recorder in running(self._running):
            with recorder.guarded():
                recorder.variant.processes[-1].peak_memory_bytes = recorder.runner.peak_memory()

    def _on_a_busy_gpu(self, group: MemoryGroup) -> set[Recorder]:
        """A GPU's processes are only counted, since in a container their ids may be the host's."""
        gauges = {recorder: gauge_of(recorder.variant.device) for recorder in running([*group, *self._running])}
        busy = set()
        for gauge in filter(None, {gauges[recorder] for recorder in running(group)}):
            ours, listed = [each for each in running(self._running) if gauges[each] == gauge], len(gauge.processes())
            for recorder in ours:
                recorder.variant.processes[-1].gpu_shared |= listed > len(ours)
            # Fewer than ours are listed where a container hides them all.
            if listed != len(ours) and not gauge.comes_to_rest():
                busy.add(gauge)
        return {recorder for recorder in running(group) if gauges[recorder] in busy}

    def close(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda recorder: recorder.warn(*recorder.runner.close()), running(self._running)))
        self.kill()

    def kill(self) -> None:
        while self._running:
            self._running.pop().runner.kill()


def running(group: MemoryGroup) -> MemoryGroup:
    """Those that have not failed."""
    return [recorder for recorder in group if recorder.variant.status == "ok"]


def rotated(items: Sequence[T], turn: int) -> list[T]:
    turn %= max(1, len(items))
    return [*items[turn:], *items[:turn]]
