"""The CPU path as on macOS, which has no /proc and no affinity."""

import os
import platform
import subprocess

import psutil
import pytest

from reporting.backends.devices import machine
from reporting.measure import cpu_load, worker
from reporting.system.children import kill, spawn


@pytest.fixture(autouse=True)
def no_proc(monkeypatch):
    for module in (machine, cpu_load, worker):
        monkeypatch.setattr(module, "read_system_file", lambda path: "")
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)


def test_the_machine_is_described(monkeypatch):
    def sysctl(command, timeout):
        return subprocess.CompletedProcess(command, 0, {"machdep.cpu.brand_string": "Apple M2\n"}[command[-1]])

    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(machine, "capture", sysctl)
    memory = psutil.virtual_memory()._replace(available=123)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    described = machine.describe_machine()
    assert (described.cpu, described.cores, machine.available_memory()) == ("Apple M2", os.cpu_count(), 123)


def test_a_worker_has_a_peak_memory():
    assert worker.Worker.peak_memory(None) >= 0.9 * psutil.Process().memory_info().rss


def test_other_load_is_seen():
    spinner, sleeper = spawn(["sh", "-c", "while :; do :; done"]), spawn(["sleep", "60"])
    try:
        watch = cpu_load.CpuWatch([])
        assert any(cpu_load._is_running(spinner.pid) for _ in range(50))
        assert watch.end_spell() > 0 and cpu_load.comes_to_rest(sleeper.pid)
    finally:
        kill(spinner)
        kill(sleeper)


def test_load_cannot_be_watched_without_psutil(monkeypatch):
    monkeypatch.setattr(cpu_load, "psutil_if_installed", lambda: None)
    assert cpu_load.comes_to_rest(os.getpid()) and not cpu_load.can_watch()
