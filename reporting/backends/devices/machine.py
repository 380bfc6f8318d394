"""This machine's CPU, memory and library versions."""

import os
import platform
import re
from contextlib import suppress
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from reporting.results.schema import Machine
from reporting.system.children import capture
from reporting.system.cores import usable_cores

_LIBRARIES = ("executorch", "torch", "torchao", "transformers", "numpy")
_CGROUP = Path("/sys/fs/cgroup")


def describe_machine() -> Machine:
    libraries = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            libraries[name] = metadata.version(name)
    return Machine(
        system=f"{platform.system()} {platform.release()} {platform.machine()}",
        cpu=_cpu_name() or f"{platform.machine()} CPU",
        cores=len(usable_cores()),
        memory_bytes=_installed_memory(),
        libraries=libraries,
    )


def available_memory() -> int:
    """What new processes can have, within a container's limit too."""
    available = kilobyte_field(read_system_file("/proc/meminfo"), "MemAvailable")
    if available is None:
        psutil = psutil_if_installed()
        return int(psutil.virtual_memory().available) if psutil else _installed_memory() // 2
    for limit_file, usage_file, field in (
        ("memory.max", "memory.stat", "anon"),
        ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
    ):
        limit = read_system_file(_CGROUP / limit_file).strip()
        used = re.search(rf"^{field} (\d+)", read_system_file(_CGROUP / usage_file), re.MULTILINE)
        if limit.isdecimal() and used:
            available = min(available, int(limit) - int(used[1]))
    return available


def kilobyte_field(text: str, name: str) -> int | None:
    """In bytes, the last such line of /proc/meminfo or /proc/PID/status."""
    found = re.findall(rf"^{name}:\s*(\d+) kB", text, re.MULTILINE)
    return int(found[-1]) * 1024 if found else None


def psutil_if_installed() -> Any:
    """It stands in for /proc on macOS. A machine that only measures a bundle may not have it."""
    return import_module("psutil") if find_spec("psutil") else None


def read_system_file(path: str | Path) -> str:
    """Empty where this system has no such file, or its process has gone."""
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def _cpu_name() -> str:
    if platform.system() == "Darwin":
        return capture(["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"], 10).stdout.strip()
    model = re.search(r"^(?:model name|Hardware|Model)\s*: (.+)", read_system_file("/proc/cpuinfo"), re.MULTILINE)
    return model[1] if model and model[1] != "unknown" else ""


def _installed_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
