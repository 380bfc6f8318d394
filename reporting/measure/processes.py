"""Starts a fresh process for each variant of a group, and ends those of the group before."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from reporting.backends.devices.nvml import gauge_of
from reporting.measure.cpu_load import CpuWatch
from reporting.measure.recorder import Recorder
from reporting.measure.runner import Runner
from reporting.results.schema import Clip, Process, VariantResult
from reporting.system.progress import Progress, Step

T = TypeVar("T")
Group = list[Recorder]
"""Variants that fit in memory together."""
OpenRunner = Callable[[VariantResult, int], Runner]
"""Starts a variant's process of that number."""


class Processes:
    """The processes that are running now. Each makes its first call on `clip`."""

    def __init__(self, open_runner: OpenRunner, clip: Clip, progress: Progress) -> None:
        self._open_runner, self._clip, self._progress = open_runner, clip, progress
        self._running: Group = []
        self.next_number = 0

    def start(self, group: Group, number: int, round_index: int = 0, *, alone: bool = False) -> None:
        """They start side by side, which is quicker, or each `alone`, which gives the time of a cold start."""
        self.close()
        self.next_number = max(self.next_number, number + 1)
        order = rotated(running(group), number)
        for starting in [[each] for each in order] if alone else [order]:
            began = time.monotonic()
            for recorder in starting:
                with recorder.faults():
                    recorder.process, recorder.runner = number, self._open_runner(recorder.variant, number)
                    self._running.append(recorder)
            for recorder in running(starting):
                with self.guarded(recorder):
                    recorder.runner.ready()
            for recorder in running(starting):
                with self.guarded(recorder):
                    self._load(recorder, round_index, began if alone else None)

    def provide(self, group: Group) -> Group:
        """Those that have not failed, each with a process. Starts none if all of them have one."""
        if any(recorder not in self._running for recorder in running(group)):
            self.start(group, self.next_number)
        return running(group)

    @contextmanager
    def guarded(self, recorder: Recorder) -> Iterator[None]:
        """A fault fails this variant and ends its process. The others go on."""
        with recorder.faults():
            yield
        if not recorder.is_ok:
            recorder.runner.kill()

    def watch_cpu(self) -> CpuWatch:
        return CpuWatch([pid for recorder in running(self._running) if (pid := recorder.runner.pid)])

    def read_gauges(self) -> None:
        """Peak memory, and other users of a GPU. Those are counted, since their ids may be a container's host's."""
        gpus = [each.variant.device.details.get("uuid") for each in running(self._running) if each.variant.device]
        for recorder in running(self._running):
            process, device = recorder.variant.processes[-1], recorder.variant.device
            with self.guarded(recorder):
                process.peak_memory_bytes = recorder.runner.peak_memory()
            if device and (gauge := gauge_of(device)):
                process.gpu_shared = len(gauge.processes()) > gpus.count(device.details.get("uuid"))

    def close(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda recorder: recorder.warn(recorder.runner.close()), running(self._running)))
        self.kill()

    def kill(self) -> None:
        while self._running:
            self._running.pop().runner.kill()

    def _load(self, recorder: Recorder, round_index: int, began: float | None) -> None:
        variant, runner = recorder.variant, recorder.runner
        self._progress(Step(f"{variant.name}: loading", note=f"process {recorder.process + 1}"))
        gauge = gauge_of(variant.device)
        used_before = gauge.used_bytes() if gauge else None
        runner.load()
        recorder.run_clip(self._clip, "first", round_index)
        transcribed = time.monotonic()
        identity = runner.identify()
        recorder.note_identity(identity)
        if recorder.is_reference and not variant.processes and not self._clip.cuts:
            variant.steps = runner.decoding_steps()
        process = Process(index=recorder.process, load_s=identity.load_s)
        variant.processes.append(process)
        if began is not None:
            process.cold_start_s = identity.cold_start_s or transcribed - began
        if gauge and used_before is not None and runner.pid:
            # Where NVML knows the worker by another id, what the GPU gained during the load stands in.
            gained = max(0, (gauge.used_bytes() or 0) - used_before)
            process.gpu_memory_bytes = gauge.processes().get(runner.pid) or gained or None
        recorder.warn(runner.rest())


def running(group: Group) -> Group:
    """Those that have not failed."""
    return [recorder for recorder in group if recorder.is_ok]


def rotated(items: Sequence[T], turn: int) -> list[T]:
    turn %= max(1, len(items))
    return [*items[turn:], *items[:turn]]
