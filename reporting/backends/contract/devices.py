"""How the devices of one API are found, and how a process proves which of them it computed on.

ExecuTorch cannot be asked, and accepts a CPU that poses as a GPU.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from reporting.backends.devices.android import Phone
from reporting.backends.devices.machine import read_system_file
from reporting.results.schema import Device, Machine
from reporting.system.errors import MissingRequirement
from reporting.system.libraries import stem

PROBE_SECONDS = 20.0
ARCHITECTURE = "compute_capability"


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

    @property
    def made_for(self) -> dict[str, str]:
        """What an export that was compiled on this GPU is tied to."""
        return {"gpu": self.device.name, ARCHITECTURE: self.device.details[ARCHITECTURE]}


class Devices:
    """The CPU, which needs no proof. A subclass probes on construction, and records what it finds in `machine`."""

    phone_libraries: tuple[str, ...] = ()
    """Parts of the names of the libraries that `prove_on_phone` has to see."""
    in_app: str | None = None
    """The "module:function" within which a shipped app loads its model, so that it cannot take another device."""

    def __init__(self, api: str, machine: Machine, scratch: Path, require: str | None) -> None:
        self.api, self.machine, self.require = api, machine, require

    def choose(self, gpu: str | None) -> Target:
        return Target(device=Device(name=self.machine.cpu, kind="cpu", api="cpu"))

    def candidates(self, gpu: str | None) -> list[Target]:
        """The device to choose, then any that may stand in for it where a backend refuses it."""
        return [self.choose(gpu)]

    def install_command(self) -> list[str] | None:
        """What would install a missing driver."""
        return None

    @classmethod
    def on_phone(cls, api: str, phone: Phone, cpu: Device, require: str) -> Device:
        return cpu

    @classmethod
    def prove_by_maps(cls, target: Target, maps: str) -> Device:
        """For a process that has made an inference, and has not touched the driver for any other reason."""
        return target.device

    @classmethod
    def prove_on_phone(cls, target: Target, maps: str) -> Device:
        return cls.prove_by_maps(target, maps)

    @classmethod
    def prove_own(cls, target: Target) -> Device:
        return target.device


class UnprovenDevices(Devices):
    """For a delegate that nothing here knows. It may have computed on any part of the machine."""

    def choose(self, gpu: str | None) -> Target:
        return Target(device=self._unproven(self.api))

    @classmethod
    def on_phone(cls, api: str, phone: Phone, cpu: Device, require: str) -> Device:
        return replace(cls._unproven(api), details=cpu.details)

    @staticmethod
    def _unproven(api: str) -> Device:
        evidence = [f"Nothing here can tell which device {api} computes on."]
        return Device(name=f"Unproven device of {api}", kind="unproven", api=api, evidence=evidence)


class Gpus(Devices):
    """Devices behind a driver library, which the measuring process must have mapped."""

    listed_how: str

    @classmethod
    def list_here(cls, device: Device) -> list[Device]:
        """The devices that this process sees. Raises MissingRequirement if it cannot have used `device`."""
        raise NotImplementedError

    @classmethod
    def on_phone(cls, api: str, phone: Phone, cpu: Device, require: str) -> Device:
        raise MissingRequirement(f"A phone has no {api.upper()} device.")

    @classmethod
    def prove_by_maps(cls, target: Target, maps: str) -> Device:
        driver = next((name for name in mapped_libraries(maps) if stem(name) == stem(target.library)), None)
        if driver is None:
            raise MissingRequirement(
                f"Nothing shows that it ran on {target.device.name}: after an inference, the process had not mapped "
                f"{target.library}."
            )
        return replace(target.device, evidence=[f"The measuring process mapped {driver}."])

    @classmethod
    def prove_own(cls, target: Target) -> Device:
        """The maps are read first, since listing devices would map the driver whatever the runtime had done."""
        proven = cls.prove_by_maps(target, read_system_file("/proc/self/maps"))
        listed = cls.list_here(proven)
        seen = listed[target.index] if target.index < len(listed) else None
        if seen is None or _identity(seen) != _identity(proven):
            found = f"{seen.name} ({seen.kind})" if seen else "no such device"
            raise MissingRequirement(f"Device setup chose {proven.name} ({proven.kind}), but the worker found {found}.")
        listing = f"The worker listed it as device {target.index} of {len(listed)}, {cls.listed_how}."
        return replace(seen, driver=proven.driver, evidence=[*proven.evidence, listing])


def mapped_libraries(maps: str) -> list[str]:
    """From the text of /proc/PID/maps."""
    return list(dict.fromkeys(re.findall(r" (/.*\.so[.\d]*)(?: \(deleted\))?$", maps, re.MULTILINE)))


def select(targets: list[Target], gpu: str | None) -> Target:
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


def _identity(device: Device) -> tuple[str, ...]:
    return device.name, device.kind, device.details["uuid"]
