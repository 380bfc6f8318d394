"""Keeps idle workers off the CPU while another is timed, and notices when something else is on it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reporting.backends.devices.machine import psutil_if_installed, read_system_file, usable_cores

SPIN_SECONDS = 0.5
_BUSY_CORES, _BUSY_SHARE = 0.25, 0.05
# /proc counts in hundredths of a second, too coarsely to judge less.
_SHORTEST_SECONDS = 0.2
_LOOK_SECONDS = 0.02


def wait_until_idle(pid: int) -> str | None:
    """Thread pools spin for some milliseconds after a call, on the cores that the next variant needs."""
    deadline = time.monotonic() + SPIN_SECONDS
    while _is_running(pid):
        if time.monotonic() > deadline:
            return "Its threads kept running between calls, which can slow the other variants."
        time.sleep(0.001)
    return None


class CpuWatch:
    """Sums the time that other processes, and other guests of a virtual machine's host, take on our cores."""

    def __init__(self) -> None:
        self.wall_s = self.others_s = 0.0

    @contextmanager
    def watching(self, pids: list[int]) -> Iterator[None]:
        start, others = time.monotonic(), _others_seconds(pids)
        yield
        self.others_s += _others_seconds(pids) - others
        self.wall_s += time.monotonic() - start

    def warning(self) -> str | None:
        cores = len(usable_cores())
        if not (_has_proc() or psutil_if_installed()):
            return "Other load on the CPU was not watched, and could have slowed the timed rounds. Install psutil."
        if self.wall_s < _SHORTEST_SECONDS:
            return None
        taken = min(self.others_s / self.wall_s, cores)
        if taken < max(_BUSY_CORES, _BUSY_SHARE * cores):
            return None
        return f"The CPU was busy: other processes used {taken:.1f} of {cores} cores during the timed rounds."


def _has_proc() -> bool:
    return bool(read_system_file("/proc/self/stat"))


def _is_running(pid: int) -> bool:
    if _has_proc():
        return any(_fields(task)[:1] == ["R"] for task in _tasks(pid))
    # Without the state of each thread, a process is running if it uses time while we look.
    before = _used_seconds([pid])
    time.sleep(_LOOK_SECONDS)
    return _used_seconds([pid]) - before > _LOOK_SECONDS / 10


def _used_seconds(pids: list[int]) -> float:
    used = 0.0
    for pid in pids if (psutil := psutil_if_installed()) else []:
        with suppress(psutil.Error):
            used += sum(psutil.Process(pid).cpu_times()[:2])
    return used


def _others_seconds(pids: list[int]) -> float:
    if not _has_proc():
        # user, nice and system
        everyone = sum(psutil.cpu_times()[:3]) if (psutil := psutil_if_installed()) else 0.0
        return everyone - _used_seconds(pids) - sum(os.times()[:4])
    cores = {f"cpu{index}" for index in usable_cores()}
    rows = [line.split() for line in read_system_file("/proc/stat").splitlines() if line.split(" ")[0] in cores]
    # user, nice, system and steal; then each worker's user and system.
    busy = sum(int(row[column]) for row in rows for column in (1, 2, 3, 8))
    workers = sum(int(ticks) for pid in pids for ticks in _fields(Path(f"/proc/{pid}"))[11:13])
    return (busy - workers) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def _tasks(pid: int) -> list[Path]:
    try:
        return list(Path(f"/proc/{pid}/task").iterdir())
    except OSError:
        return []


def _fields(process: Path) -> list[str]:
    """Of its stat file, from the state on."""
    return read_system_file(process / "stat").rpartition(")")[2].split()
