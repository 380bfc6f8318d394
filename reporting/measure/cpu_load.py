"""Notices when something else uses the CPU while a variant is timed."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from reporting.backends.devices.machine import psutil_if_installed, read_system_file
from reporting.results.schema import Disturbance
from reporting.system.cores import usable_cores

SPIN_SECONDS = 0.5
# /proc counts in hundredths of a second, too coarsely to judge less.
SPELL_SECONDS = 0.4
_BUSY_CORES, _BUSY_SHARE = 0.25, 0.05
_LOOK_SECONDS = 0.02


def comes_to_rest(pid: int) -> bool:
    """Waits for its thread pools, which spin for a while after a call, on the cores that the next variant needs."""
    deadline = time.monotonic() + SPIN_SECONDS
    while _is_running(pid):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.001)
    return True


def can_watch() -> bool:
    return bool(_has_proc() or psutil_if_installed())


def is_busy(taken: float, needed: int) -> bool:
    """Whether other processes that take this many cores slow a variant that needs that many."""
    cores = len(usable_cores())
    # Two logical cores are often one physical core, so only half of the spare ones are free to take.
    spare = max(0, cores - needed) / 2
    return needed > 0 and taken - spare >= max(_BUSY_CORES, _BUSY_SHARE * cores)


class CpuWatch:
    """Divides time into short intervals (spells), and spoils the samples of each in which the CPU was busy."""

    def __init__(self, workers: list[int]) -> None:
        self._workers, self._is_blind = workers, not can_watch()
        self._begin_spell()

    def add(self, spoil: Callable[[Disturbance], None], cores_needed: int) -> None:
        self._samples.append((spoil, cores_needed))

    def end_spell_if_due(self) -> None:
        if time.monotonic() - self._start >= SPELL_SECONDS:
            self.end_spell()

    def finish(self) -> None:
        if self._samples:
            self.end_spell()

    def end_spell(self) -> float:
        """Returns the cores that other processes, and other guests of a virtual machine's host, took meanwhile."""
        time.sleep(max(0.0, self._start + SPELL_SECONDS - time.monotonic()))
        taken = (_others_seconds(self._workers) - self._others_s) / (time.monotonic() - self._start)
        for spoil, needed in self._samples:
            if needed and self._is_blind:
                spoil("unwatched")
            elif is_busy(taken, needed):
                spoil("cpu")
        self._begin_spell()
        return taken

    def _begin_spell(self) -> None:
        self._samples: list[tuple[Callable[[Disturbance], None], int]] = []
        self._start, self._others_s = time.monotonic(), _others_seconds(self._workers)


def _has_proc() -> bool:
    return bool(read_system_file("/proc/self/stat"))


def _is_running(pid: int) -> bool:
    if _has_proc():
        return any(_fields(task)[:1] == ["R"] for process in _family(pid) for task in _tasks(process))
    # Without the state of each thread, a process is running if it uses time while we look.
    before = _used_seconds([pid])
    time.sleep(_LOOK_SECONDS)
    return _used_seconds([pid]) - before > _LOOK_SECONDS / 10


def _used_seconds(pids: list[int]) -> float:
    used = 0.0
    for pid in pids if (psutil := psutil_if_installed()) else []:
        with suppress(psutil.Error):
            worker = psutil.Process(pid)
            used += sum(sum(process.cpu_times()[:2]) for process in (worker, *worker.children(recursive=True)))
    return used


def _others_seconds(pids: list[int]) -> float:
    if not _has_proc():
        # user, nice and system
        everyone = sum(psutil.cpu_times()[:3]) if (psutil := psutil_if_installed()) else 0.0
        return everyone - _used_seconds(pids) - sum(os.times()[:4])
    cores = {f"cpu{index}" for index in usable_cores()}
    rows = [line.split() for line in read_system_file("/proc/stat").splitlines() if line.split(" ")[0] in cores]
    # user, nice, system and steal; then each worker's user and system, with those of its ended children.
    busy = sum(int(row[column]) for row in rows for column in (1, 2, 3, 8))
    workers = sum(int(ticks) for pid in pids for process in _family(pid) for ticks in _fields(process)[11:15])
    return (busy - workers) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def _family(pid: int) -> Iterator[Path]:
    """Its folder in /proc and its descendants', since a runtime may be named by a script that starts it."""
    yield (process := Path(f"/proc/{pid}"))
    for child in read_system_file(process / f"task/{pid}/children").split():
        yield from _family(int(child))


def _tasks(process: Path) -> list[Path]:
    try:
        return list((process / "task").iterdir())
    except OSError:
        return []


def _fields(process: Path) -> list[str]:
    """Of its stat file, from the state on."""
    return read_system_file(process / "stat").rpartition(")")[2].split()
