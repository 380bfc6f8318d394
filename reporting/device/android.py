"""What a phone is, and how warm."""

import json
import re
from dataclasses import dataclass
from typing import Any

from reporting.device.adb import Phone
from reporting.device.machine import kilobyte_field
from reporting.device.survey import Target, meets
from reporting.device.vulkan import NOT_HARDWARE
from reporting.errors import MissingRequirement
from reporting.results import Device, Machine

_THERMAL = ("none", "light", "moderate", "severe", "critical", "emergency", "shutdown")
_FEATURES = {
    "storage_8bit": "storageBuffer8BitAccess",
    "storage_16bit": "storageBuffer16BitAccess",
    "float16": "shaderFloat16",
    "integer_dot_product": "shaderIntegerDotProduct",
}


@dataclass(frozen=True)
class Warmth:
    throttling: int | None
    """Android's thermal status, from 0 for none."""
    battery_celsius: float | None

    def __str__(self) -> str:
        status = "unknown" if self.throttling is None else _THERMAL[self.throttling]
        return f"throttling {status}" + (f", battery {self.battery_celsius:.1f} °C" if self.battery_celsius else "")


def read_warmth(phone: Phone) -> Warmth:
    report = phone.shell("dumpsys thermalservice; dumpsys battery")
    status, battery = re.search(r"Thermal Status: ([0-6])", report), re.search(r"^\s*temperature: (\d+)", report, re.M)
    return Warmth(int(status[1]) if status else None, int(battery[1]) / 10 if battery else None)


def phone_target(phone: Phone, api: str, require: str) -> Target:
    if api == "cuda":
        raise MissingRequirement("A phone has no CUDA device.")
    properties = dict(re.findall(r"^\[(.+?)\]: \[(.*)\]", phone.shell("getprop"), re.MULTILINE))

    def named(*keys: str) -> str:
        return " ".join(filter(None, (properties.get(f"ro.{key}") for key in keys)))

    model = named("product.manufacturer", "product.model") or "Android device"
    soc = named("soc.manufacturer", "soc.model") or named("board.platform") or "unknown SoC"
    system = phone.shell("cat /proc/meminfo /proc/cpuinfo")
    machine = Machine(
        system=f"Android {named('build.version.release', 'product.cpu.abi')} on {model}",
        cpu=soc,
        cores=len(re.findall(r"^processor\s*:", system, re.MULTILINE)),
        memory_bytes=kilobyte_field(system, "MemTotal") or 0,
    )
    gpu = _gpu(phone)
    details = {"model": model, "soc": soc, "gpu": gpu.name if gpu else "unknown", "thermal": str(read_warmth(phone))}
    if api == "cpu":
        device = Device(name=f"{model} ({soc})", kind="cpu", api="cpu", details=details)
    elif gpu and meets(gpu, require):
        device, gpu.details, gpu.name = gpu, details, f"{model} ({gpu.name})"
    else:
        raise MissingRequirement(f"{model} has no {require} Vulkan device. It offers {gpu.name if gpu else 'none'}.")
    return Target(device=device, serial=phone.serial, machine=machine)


def _gpu(phone: Phone) -> Device | None:
    """From the system's own Vulkan listing. A feature that it leaves out is unknown, and left out here."""
    listing = phone.shell("cmd gpu vkjson")
    try:
        first: dict[str, Any] = json.loads(listing)["devices"][0]
        name, properties = first["properties"]["deviceName"], first["properties"]
    except (ValueError, LookupError):
        return None
    flags = dict(re.findall(r'"(\w+)": (\w+)', json.dumps(first)))
    return Device(
        name=name,
        kind="software" if properties.get("deviceType") == 4 or NOT_HARDWARE.search(name) else "gpu",
        api="vulkan",
        driver=f"{int(properties.get('driverVersion', 0)):#x}",
        features={feature: flags[key] in ("1", "true") for feature, key in _FEATURES.items() if key in flags},
    )
