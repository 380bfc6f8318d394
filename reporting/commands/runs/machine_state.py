"""The present state of what a measurement depends on besides its parameters: the machine, libraries and runtimes."""

import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from reporting.backends.devices.machine import describe_machine, read_system_file
from reporting.backends.registry import backend_named
from reporting.config.interpreters import runtime_of
from reporting.config.run import Params
from reporting.system.children import inquire
from reporting.system.cores import usable_cores
from reporting.system.errors import MissingRequirement
from reporting.system.installed import file_stamp, package_stamps
from reporting.system.libraries import linked_libraries

_PACKAGES = ("executorch", "torch", "numpy")
# A container's share of the CPU, and NVIDIA's driver.
_SYSTEM_FILES = ("/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/proc/driver/nvidia/version")
# It is written again whenever a system library is installed, such as a Vulkan driver.
_LINKER_CACHE = Path("/etc/ld.so.cache")
_SETTINGS = re.compile(r"(OMP|MKL|OPENBLAS|VK|ETVK|LD|DYLD)_|CUDA_VISIBLE_DEVICES|PYTHONPATH")
_ANSWER_SECONDS = 60.0


def machine_state(params: Params) -> list[Any]:
    """Read afresh each time: a notebook's kernel can outlive an upgrade."""
    runtimes = [runtime_of(params, variant) for variant in params.variants]
    backends = {variant.backend for variant in params.variants}
    packages = sorted({*_PACKAGES, *(name for backend in backends for name in backend_named(backend).packages)})
    interpreters = {runtime.python for runtime in runtimes} | {variant.export_python for variant in params.variants}
    files = {file for runtime in runtimes for file in (runtime.library, runtime.runner, runtime.helper) if file}
    return [
        asdict(describe_machine()),
        sorted(usable_cores()),
        [*map(read_system_file, _SYSTEM_FILES), file_stamp(_LINKER_CACHE)],
        {name: value for name, value in os.environ.items() if _SETTINGS.match(name)},
        package_stamps(*packages),
        [runtime.model_dump(mode="json") for runtime in runtimes],
        [(file_stamp(python), _stamps_in(python, packages)) for python in sorted(filter(None, interpreters))],
        [file_stamp(each) for file in sorted(files) for each in (file, *linked_libraries(file))],
    ]


def _stamps_in(python: Path, packages: list[str]) -> Any:
    try:
        return inquire([f"{package_stamps.__module__}:package_stamps", *packages], {}, _ANSWER_SECONDS, str(python))
    except MissingRequirement as error:
        return str(error)  # Device setup reports it.
