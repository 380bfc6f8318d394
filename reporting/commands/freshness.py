"""Fingerprints of what a stage depends on, so that a notebook repeats only the stages that a change affects."""

import os
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from reporting.backends.contract.variant import options_of
from reporting.backends.devices.machine import describe_machine, read_system_file
from reporting.backends.registry import backend_named
from reporting.config.interpreters import runtime_of
from reporting.config.run import Params
from reporting.results.schema import Results
from reporting.system.children import call_in_child
from reporting.system.cores import usable_cores
from reporting.system.errors import MissingRequirement
from reporting.system.files import hash_of
from reporting.system.installed import file_stamp, package_stamps
from reporting.system.libraries import linked_libraries

# These change how measurements are judged and shown, and not the measurements.
_JUDGING: dict[str, Any] = {
    "title": True,
    "accuracy": True,
    "gate": True,
    "max_size_mb": True,
    "max_memory_mb": True,
    "notebooks": True,
    "language": True,
    "embed_audio": True,
    "cell_timeout": True,
    "export_timeout": True,
    "variants": {"__all__": {"base", "experiment"}},
}
_PACKAGES = ("executorch", "torch", "numpy")
# A container's share of the CPU, and NVIDIA's driver.
_SYSTEM_FILES = ("/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/proc/driver/nvidia/version")
# It is written again whenever a system library is installed, such as a Vulkan driver.
_LINKER_CACHE = Path("/etc/ld.so.cache")
_SETTINGS = re.compile(r"(OMP|MKL|OPENBLAS|VK|ETVK|LD|DYLD)_|CUDA_VISIBLE_DEVICES|PYTHONPATH")
_ANSWER_SECONDS = 60.0


def device_key(params: Params, notes: Sequence[str] = ()) -> str:
    """The notes on the audio are stored with this stage, and must not outlive their cause."""
    chosen = params.model_dump(mode="json", include={"device", "gpu", "variants", "executorch"}, exclude=_JUDGING)
    return hash_of([chosen, notes, _machine_state(params)])


def measurement_key(params: Params, exported: Results) -> str:
    """It goes by content, so it also notices an edited recording, new weights or a changed exporter.

    It is empty, and matches nothing, where a user's function is simulated: no export vouches for what that reads.
    """
    if any(each.is_simulated and (each.edit or each.rounding) for each in map(options_of, exported.variants)):
        return ""
    # A run that stops once the pick is proven transcribes as much as its limits ask for.
    stops_early = params.decide_seconds is not None
    return hash_of(
        [
            params.model_dump(mode="json", exclude=_JUDGING),
            stops_early and params.model_dump(mode="json", include={"accuracy", "max_size_mb", "max_memory_mb"}),
            _machine_state(params),
            exported.tool_version,
            exported.warnings,
            exported.model and exported.model.fingerprint,
            [asdict(machine) for machine in exported.machines],
            [(clip.id, clip.sha256, clip.cuts, clip.overlaps) for clip in exported.clips],
            [(variant.status, variant.export and variant.export.sha256) for variant in exported.variants],
            [variant.calibration.key for variant in exported.variants if variant.calibration],
            [variant.model.fingerprint for variant in exported.variants if variant.model],
        ]
    )


def _machine_state(params: Params) -> list[Any]:
    """The machine, its libraries and the runtimes, read afresh each time: a kernel can outlive an upgrade."""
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
        return call_in_child(
            [f"{package_stamps.__module__}:package_stamps", *packages], {}, _ANSWER_SECONDS, str(python)
        )
    except MissingRequirement as error:
        return str(error)  # Device setup reports it.
