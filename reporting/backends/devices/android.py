"""An Android phone, through adb: what it is, and how warm."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from typing import Any

from reporting.backends.devices.machine import kilobyte_field
from reporting.results.schema import Device, Machine
from reporting.system.children import capture
from reporting.system.errors import MissingRequirement

ADB_SECONDS = 60.0
RECONNECT_SECONDS = 120.0
_THERMAL = ("none", "light", "moderate", "severe", "critical", "emergency", "shutdown")


@dataclass(frozen=True)
class Phone:
    serial: str

    def command(self, *arguments: str) -> list[str]:
        return [_adb(), "-s", self.serial, *arguments]

    def run(self, *arguments: str, timeout: float = ADB_SECONDS) -> str:
        """If the phone is away, it waits for it and tries once more."""
        try:
            return _output(self.command(*arguments), timeout)
        except MissingRequirement:
            self.wait()
            return _output(self.command(*arguments), timeout)

    def shell(self, script: str, timeout: float = ADB_SECONDS) -> str:
        """The script's output, whatever its status. Quote what goes into it."""
        return self.run("shell", f"{script}; true", timeout=timeout)

    def is_connected(self) -> bool:
        try:
            return _output(self.command("get-state"), ADB_SECONDS).strip() == "device"
        except MissingRequirement:
            return False

    def wait(self) -> None:
        try:
            _output(self.command("wait-for-device"), RECONNECT_SECONDS)
        except MissingRequirement as error:
            raise MissingRequirement(
                f"The phone disconnected, and was not back within {RECONNECT_SECONDS:g} s. Check its cable."
            ) from error


def choose_phone(wanted: str) -> Phone:
    """`wanted` is a serial, or `any` for the only phone attached."""
    states = dict(re.findall(r"^(\S+)\t(.+?)\r?$", _output([_adb(), "devices"], ADB_SECONDS), re.MULTILINE))
    attached = ", ".join(f"{serial} ({state})" for serial, state in states.items()) or "none"
    if wanted == "any" and len(states) > 1:
        raise MissingRequirement(f"Several phones are attached: {attached}. Name one as runtime.adb.")
    serial = next(iter(states), "") if wanted == "any" else wanted
    if states.get(serial) != "device":
        which = "No Android phone is" if wanted == "any" else f"The phone {wanted} is not"
        raise MissingRequirement(
            f"{which} ready. `adb devices` lists: {attached}. Attach it, turn on USB debugging and accept its prompt."
        )
    return Phone(serial)


def _adb() -> str:
    if not (path := shutil.which("adb")):
        raise MissingRequirement("adb is not on the PATH. Install Android's platform tools (`apt-get install adb`).")
    return path


def _output(command: list[str], timeout: float) -> str:
    try:
        finished = capture(command, timeout)
    except subprocess.TimeoutExpired:
        raise MissingRequirement(f"adb did not answer within {timeout:g} s.") from None
    if finished.returncode:
        raise MissingRequirement(f"adb failed: {(finished.stderr or finished.stdout).strip()[-400:]}")
    return finished.stdout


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


def describe_phone(phone: Phone) -> tuple[Machine, Device]:
    """The phone, and its CPU."""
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
    return machine, Device(name=f"{model} ({soc})", kind="cpu", api="cpu", details=details)


def gpu_listing(phone: Phone) -> tuple[str | None, dict[str, Any]]:
    """The GPU's name, and all that Android says of it."""
    try:
        first = json.loads(phone.shell("cmd gpu vkjson"))["devices"][0]
        return first["properties"]["deviceName"], first
    except (ValueError, LookupError):
        return None, {}
