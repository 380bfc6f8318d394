"""Proves where a process computed. ExecuTorch cannot be asked, and accepts a CPU that poses as a GPU."""

import re
from dataclasses import replace

from reporting.device import cuda, vulkan
from reporting.device.libraries import stem
from reporting.device.machine import read_system_file
from reporting.device.manifests import is_software
from reporting.device.survey import Target
from reporting.errors import MissingRequirement
from reporting.results import Device


def mapped_libraries(maps: str) -> list[str]:
    """From the text of /proc/PID/maps."""
    return list(dict.fromkeys(re.findall(r" (/.*\.so[.\d]*)(?: \(deleted\))?$", maps, re.MULTILINE)))


def prove_by_maps(target: Target, maps: str) -> Device:
    """For a process that has made an inference, and has not touched the driver for any other reason."""
    if target.device.api == "cpu":
        return target.device
    mapped = mapped_libraries(maps)
    driver = next((library for library in mapped if stem(library) == stem(target.library)), None)
    renderers = [library for library in mapped if is_software(library) and library != driver]
    if renderers and target.device.api == "vulkan":
        raise MissingRequirement(f"The process was to use {target.device.name}, but it mapped {renderers[0]}.")
    if driver is None:
        raise MissingRequirement(
            f"Nothing shows that it ran on {target.device.name}: after an inference, the process had not mapped "
            f"{target.library}."
        )
    return replace(target.device, evidence=[f"The measuring process mapped {driver}."])


def prove_own_device(target: Target) -> Device:
    """The maps are read first, since listing devices would map the driver whatever the runtime had done."""
    proven = prove_by_maps(target, read_system_file("/proc/self/maps"))
    if proven.api == "cpu":
        return proven
    if proven.api == "cuda" and not cuda.holds_context():
        raise MissingRequirement(f"Nothing shows that it ran on {proven.name}: the worker holds no CUDA context.")
    listed = vulkan.list_devices() if proven.api == "vulkan" else cuda.list_devices()
    seen = listed[target.index] if target.index < len(listed) else None
    if seen is None or _identity(seen) != _identity(proven):
        found = f"{seen.name} ({seen.kind})" if seen else "no such device"
        raise MissingRequirement(f"Device setup chose {proven.name} ({proven.kind}), but the worker found {found}.")
    how = "with one driver pinned" if proven.api == "vulkan" else "and holds a CUDA context on it"
    listing = f"The worker listed it as device {target.index} of {len(listed)}, {how}."
    return replace(seen, driver=proven.driver, evidence=[*proven.evidence, listing])


def _identity(device: Device) -> tuple[str, ...]:
    return device.name, device.kind, device.details["uuid"]
