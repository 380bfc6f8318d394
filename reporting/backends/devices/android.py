"""What a phone is, and how warm."""

import json
import re
from dataclasses import dataclass
from typing import Any

from reporting.backends.contract.devices import Target
from reporting.backends.devices.adb import Phone
from reporting.backends.devices.machine import kilobyte_field
from reporting.results.schema import Device, Machine

_THERMAL = ("none", "light", "moderate", "severe", "critical", "emergency", "shutdown")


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


def phone_target(phone: Phone) -> Target:
    """The phone's CPU."""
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
    gpu = gpu_listing(phone)[0] or "unknown"
    details = {"model": model, "soc": soc, "gpu": gpu, "thermal": str(read_warmth(phone))}
    device = Device(name=f"{model} ({soc})", kind="cpu", api="cpu", details=details)
    return Target(device=device, serial=phone.serial, machine=machine)


def gpu_listing(phone: Phone) -> tuple[str | None, dict[str, Any]]:
    """The GPU's name, and all that Android says of it."""
    try:
        first = json.loads(phone.shell("cmd gpu vkjson"))["devices"][0]
        return first["properties"]["deviceName"], first
    except (ValueError, LookupError):
        return None, {}
