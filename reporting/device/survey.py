"""Probes every driver of this machine, each alone in a child, and chooses the device that a variant gets."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from reporting.device import vulkan
from reporting.device.libraries import find_library, missing_dependencies
from reporting.device.machine import describe_machine
from reporting.device.manifests import Manifest, find_manifests, software_manifests
from reporting.device.remedy import explain_no_vulkan
from reporting.errors import MissingRequirement
from reporting.process.children import inquire
from reporting.process.reviving import revive
from reporting.results import Device, DriverAttempt, Machine

PROBE_SECONDS = 20.0
_RENDERERS = re.compile("llvmpipe|swiftshader", re.IGNORECASE)


@dataclass(kw_only=True)
class Target:
    """A device, and the environment that leaves a process no other."""

    device: Device
    environment: dict[str, str] = field(default_factory=dict)
    library: str = ""
    """The driver library that the measuring process must have mapped."""
    index: int = 0
    """Among the devices that the process sees."""
    serial: str | None = None
    """Of a phone."""
    machine: Machine | None = None
    """A phone is a machine of its own."""


class Survey:
    """`scratch` holds generated manifests, and must last as long as the targets are in use."""

    def __init__(self, scratch: Path, require: str | None) -> None:
        self.require = require
        self.machine = describe_machine()
        self._targets: list[Target] = []
        self._cuda_problem = "The driver lists none."
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(inquire, ["cuda"], {}, PROBE_SECONDS)
            self._try(find_manifests(scratch))
            if require == "software" and not self._eligible():
                self._try(software_manifests())
            try:
                self.machine.nvidia_gpus = revive(list[Device], listing.result())
            except MissingRequirement as error:
                self._cuda_problem = str(error)

    def cpu(self) -> Target:
        return Target(device=Device(name=self.machine.cpu, kind="cpu", api="cpu"))

    def vulkan(self, gpu: str | None) -> Target:
        if not (eligible := self._eligible()):
            raise MissingRequirement(explain_no_vulkan(self.machine, self.require))
        return _select(eligible, gpu)

    def cuda(self, gpu: str | None) -> Target:
        if not (gpus := self.machine.nvidia_gpus):
            raise MissingRequirement(
                f"No NVIDIA GPU was found. {self._cuda_problem} Install NVIDIA's driver, give a container the GPU "
                "(docker run --gpus all), and check CUDA_VISIBLE_DEVICES."
            )
        target = _select([Target(device=device, library="libcuda.so.1") for device in gpus], gpu)
        if len(gpus) > 1:
            target.environment = {"CUDA_VISIBLE_DEVICES": f"GPU-{target.device.details['uuid']}"}
        return target

    def _try(self, manifests: list[Manifest]) -> None:
        tried = {attempt.manifest for attempt in self.machine.vulkan_drivers}
        manifests = [manifest for manifest in manifests if manifest.label not in tried]
        with ThreadPoolExecutor(8) as pool:
            attempts = list(pool.map(_probe, manifests))
        self.machine.vulkan_drivers += attempts
        for manifest, attempt in zip(manifests, attempts, strict=True):
            for index, device in enumerate(attempt.devices):
                environment = manifest.environment | {"ETVK_DEVICE_INDEX": str(index)}
                self._targets.append(
                    Target(device=device, environment=environment, library=attempt.library, index=index)
                )

    def _eligible(self) -> list[Target]:
        """Best first. A GPU that two manifests offer counts once, under the first."""
        unique: dict[tuple[str, str, int], Target] = {}
        for target in self._targets:
            if meets(target.device, self.require):
                unique.setdefault((target.device.name, target.device.details["uuid"], target.index), target)
        return sorted(unique.values(), key=lambda target: _rank(target.device))


def meets(device: Device, require: str | None) -> bool:
    """With no requirement, either kind will do."""
    renderer = device.kind == "software" and bool(_RENDERERS.search(device.name))
    return (device.kind == "gpu" and require != "software") or (renderer and require != "hardware")


def _rank(device: Device) -> tuple[bool, ...]:
    is_nvidia = int(device.details["vendor"], 16) == vulkan.NVIDIA
    return device.kind != "gpu", not is_nvidia, device.details["type"] != "discrete GPU", not device.features["float16"]


def _select(targets: list[Target], gpu: str | None) -> Target:
    if not gpu:
        return targets[0]
    by_index = [target for index, target in enumerate(targets) if gpu == str(index)]
    # Digits are also part of names, as in 4090, but a single one is always an index.
    is_index = gpu.isdecimal() and len(gpu) == 1
    by_name = [target for target in targets if not is_index and gpu.casefold() in target.device.name.casefold()]
    if matches := by_index or by_name:
        return matches[0]
    offered = "; ".join(f"{index}: {target.device.name}" for index, target in enumerate(targets))
    raise MissingRequirement(f"No device matches gpu: {gpu}. Choose by index or name from {offered}.")


def _probe(manifest: Manifest) -> DriverAttempt:
    attempt = DriverAttempt(manifest=manifest.label, library=manifest.library, error=manifest.error)
    if manifest.error:
        return attempt
    if library := find_library(manifest.library, manifest.settings):
        attempt.library = str(library.resolve())
    try:
        attempt.devices = revive(list[Device], inquire(["vulkan"], manifest.environment, PROBE_SECONDS))
        attempt.error = None if attempt.devices else "The driver lists no device."
    except MissingRequirement as error:
        attempt.error = str(error)
    if attempt.error:
        attempt.missing_libraries = missing_dependencies(library, manifest.settings) if library else [manifest.library]
        # These two are loaded by name at run time, where ldd does not see them.
        by_name = [vulkan.LOADER, *(["libEGL.so.1"] if "_nvidia" in manifest.library else [])]
        attempt.missing_libraries += [name for name in by_name if not find_library(name, manifest.settings)]
    return attempt
