"""Probes every Vulkan driver of this machine, each alone in a child, and proves which one a process used."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from reporting.backends.contract.devices import PROBE_SECONDS, Gpus, Target, mapped_libraries, select
from reporting.backends.devices.android import Phone, gpu_listing
from reporting.backends.devices.vulkan import loader, remedy
from reporting.backends.devices.vulkan.drivers import Manifest, find_manifests, is_software, software_manifests
from reporting.results.from_json import from_dict
from reporting.results.schema import Device, DriverAttempt, Machine
from reporting.system.children import call_in_child
from reporting.system.errors import MissingRequirement
from reporting.system.libraries import find_library, missing_dependencies, stem

_RENDERERS = re.compile("llvmpipe|swiftshader", re.IGNORECASE)
_PHONE_DRIVER = re.compile(r"/(vulkan\.[^/]+|libGLES_mali|libvulkan_(?!backend)[^/]+|libvk_swiftshader)\.so$")
_PHONE_FEATURES = {
    "storage_8bit": "storageBuffer8BitAccess",
    "storage_16bit": "storageBuffer16BitAccess",
    "float16": "shaderFloat16",
    "integer_dot_product": "shaderIntegerDotProduct",
}


class VulkanDevices(Gpus):
    listed_how = "with one driver pinned"
    phone_libraries = ("vulkan", "GLES", "swiftshader")
    in_app = "reporting.backends.devices.vulkan.in_app:choosing_device"

    def __init__(self, api: str, machine: Machine, scratch: Path, require: str | None) -> None:
        super().__init__(api, machine, scratch, require)
        self._targets: list[Target] = []
        self._try(find_manifests(scratch))
        if require == "software" and not self._eligible():
            self._try(software_manifests())

    def choose(self, gpu: str | None) -> Target:
        if not (eligible := self._eligible()):
            raise MissingRequirement(remedy.explain_no_vulkan(self.machine, self.require))
        return select(eligible, gpu)

    def candidates(self, gpu: str | None) -> list[Target]:
        """Software renderers only check words, so any will do. Variants on GPUs are compared, and share one."""
        chosen = self.choose(gpu)
        return self._eligible() if self.require == "software" and not gpu else [chosen]

    def install_command(self) -> list[str] | None:
        return remedy.install_command(self.machine, self.require)

    @classmethod
    def list_here(cls, device: Device) -> list[Device]:
        return loader.list_devices()

    @classmethod
    def prove_by_maps(cls, target: Target, maps: str) -> Device:
        for library in mapped_libraries(maps):
            if is_software(library) and stem(library) != stem(target.library):
                raise MissingRequirement(f"The process was to use {target.device.name}, but it mapped {library}.")
        return super().prove_by_maps(target, maps)

    @classmethod
    def on_phone(cls, api: str, phone: Phone, cpu: Device, require: str) -> Device:
        gpu, model = _phone_gpu(phone), cpu.details["model"]
        if not (gpu and meets(gpu, require)):
            offered = gpu.name if gpu else "none"
            raise MissingRequirement(f"{model} has no {require} Vulkan device. It offers {offered}.")
        return replace(gpu, name=f"{model} ({gpu.name})", details=cpu.details | gpu.details)

    @classmethod
    def prove_on_phone(cls, target: Target, maps: str) -> Device:
        """Android has one Vulkan driver, a library whose name the vendor chooses."""
        drivers = filter(_PHONE_DRIVER.search, mapped_libraries(maps))
        allowed = (name for name in drivers if target.device.kind != "gpu" or not is_software(name))
        return cls.prove_by_maps(replace(target, library=next(allowed, "a Vulkan driver")), maps)

    def _try(self, manifests: list[Manifest]) -> None:
        tried = {attempt.manifest for attempt in self.machine.vulkan_drivers}
        manifests = [manifest for manifest in manifests if manifest.label not in tried]
        with ThreadPoolExecutor(8) as pool:
            attempts = list(pool.map(_probe, manifests))
        self.machine.vulkan_drivers += attempts
        for manifest, attempt in zip(manifests, attempts, strict=True):
            for index, device in enumerate(attempt.devices):
                environment = manifest.pinned_to(attempt.devices, index)
                self._targets.append(
                    Target(device=device, environment=environment, library=attempt.library, index=index)
                )

    def _eligible(self) -> list[Target]:
        """Best first. A GPU that two manifests offer counts once, under the first."""
        unique: dict[tuple[str, str, int], Target] = {}
        for target in self._targets:
            if meets(target.device, self.require):
                unique.setdefault((target.device.name, target.device.details["uuid"], target.index), target)
        return sorted(unique.values(), key=lambda target: loader.preference(target.device))


def meets(device: Device, require: str | None) -> bool:
    """With no requirement, either kind will do."""
    renderer = device.kind == "software" and bool(_RENDERERS.search(device.name))
    return (device.kind == "gpu" and require != "software") or (renderer and require != "hardware")


def _probe(manifest: Manifest) -> DriverAttempt:
    attempt = DriverAttempt(manifest=manifest.label, library=manifest.library, error=manifest.error)
    if manifest.error:
        return attempt
    if library := find_library(manifest.library, manifest.settings):
        attempt.library = str(library.resolve())
    try:
        listed = call_in_child([f"{loader.__name__}:list_devices"], manifest.environment, PROBE_SECONDS)
        attempt.devices = from_dict(list[Device], listed)
        attempt.error = None if attempt.devices else "The driver lists no device."
    except MissingRequirement as error:
        attempt.error = str(error)
    if attempt.error:
        attempt.missing_libraries = missing_dependencies(library, manifest.settings) if library else [manifest.library]
        # These two are loaded by name at run time, where ldd does not see them.
        by_name = [loader.LOADER, *(["libEGL.so.1"] if "_nvidia" in manifest.library else [])]
        attempt.missing_libraries += [name for name in by_name if not find_library(name, manifest.settings)]
    return attempt


def _phone_gpu(phone: Phone) -> Device | None:
    """A feature that the phone's listing leaves out is unknown, and left out here."""
    name, listing = gpu_listing(phone)
    if name is None:
        return None
    properties, flags = listing["properties"], dict(re.findall(r'"(\w+)": (\w+)', json.dumps(listing)))
    widest = properties.get("limits", {}).get("maxImageDimension3D")
    return Device(
        name=name,
        kind="software" if properties.get("deviceType") == 4 or loader.NOT_HARDWARE.search(name) else "gpu",
        api="vulkan",
        driver=f"{int(properties.get('driverVersion', 0)):#x}",
        features={feature: flags[key] in ("1", "true") for feature, key in _PHONE_FEATURES.items() if key in flags},
        details={"max_texture_3d": str(int(widest))} if widest else {},
    )
