"""Finds NVIDIA GPUs through the driver, which honours CUDA_VISIBLE_DEVICES, and proves that a process used one."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, create_string_buffer
from pathlib import Path
from uuid import UUID

from reporting.backends.contract.devices import PROBE_SECONDS, Gpus, Target, select
from reporting.backends.devices.nvml import driver_version
from reporting.results.from_json import from_dict
from reporting.results.schema import Device, Machine
from reporting.system.children import call_in_child
from reporting.system.errors import MissingRequirement

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76


def target_among(gpus: list[Device], gpu: str | None) -> Target:
    target = select([Target(device=device, library="libcuda.so.1") for device in gpus], gpu)
    if len(gpus) > 1:
        target.environment = {"CUDA_VISIBLE_DEVICES": f"GPU-{target.device.details['uuid']}"}
    return target


class CudaDevices(Gpus):
    listed_how = "and holds a CUDA context on it"

    def __init__(self, api: str, machine: Machine, scratch: Path, require: str | None) -> None:
        super().__init__(api, machine, scratch, require)
        self._problem = "The driver lists no GPU."
        try:
            machine.nvidia_gpus = from_dict(
                list[Device], call_in_child([f"{__name__}:list_devices"], {}, PROBE_SECONDS)
            )
        except MissingRequirement as error:
            self._problem = str(error)

    def choose(self, gpu: str | None) -> Target:
        if not (gpus := self.machine.nvidia_gpus):
            raise MissingRequirement(
                "No NVIDIA GPU was found. Use a machine with an NVIDIA GPU. If this one has one, install NVIDIA's "
                "driver, give a container the GPU (docker run --gpus all), and check CUDA_VISIBLE_DEVICES.\n"
                f"{self._problem}"
            )
        return target_among(gpus, gpu)

    @classmethod
    def list_here(cls, device: Device) -> list[Device]:
        if not holds_context():
            raise MissingRequirement(f"Nothing shows that it ran on {device.name}: the worker holds no CUDA context.")
        return list_devices()


def list_devices() -> list[Device]:
    driver, count, (major, minor) = _driver(), c_int(), cuda_version()
    driver.cuDeviceGetCount(byref(count))
    description = f"NVIDIA {driver_version() or 'driver'}, CUDA {major}.{minor}"
    return [_describe(driver, index, description) for index in range(count.value)]


def cuda_version() -> tuple[int, int]:
    """The newest that the driver can run."""
    version = c_int()
    _driver().cuDriverGetVersion(byref(version))
    return version.value // 1000, version.value % 1000 // 10


def holds_context() -> bool:
    """Whether this process has started work on its first visible GPU."""
    flags, active = c_uint(), c_int()
    _driver().cuDevicePrimaryCtxGetState(0, byref(flags), byref(active))
    return bool(active.value)


def _driver() -> ctypes.CDLL:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise MissingRequirement(f"NVIDIA's driver does not load: {error}.") from error
    if code := driver.cuInit(0):
        name = c_char_p()
        driver.cuGetErrorName(code, byref(name))
        raise MissingRequirement(f"NVIDIA's driver does not start: {(name.value or b'error').decode()} ({code}).")
    return driver


def _describe(driver: ctypes.CDLL, index: int, description: str) -> Device:
    device, major, minor, memory = c_int(), c_int(), c_int(), c_size_t()
    name, uuid = create_string_buffer(256), create_string_buffer(16)
    driver.cuDeviceGet(byref(device), index)
    driver.cuDeviceGetName(name, len(name), device)
    driver.cuDeviceGetUuid(uuid, device)
    driver.cuDeviceTotalMem_v2(byref(memory), device)
    driver.cuDeviceGetAttribute(byref(major), _CAPABILITY_MAJOR, device)
    driver.cuDeviceGetAttribute(byref(minor), _CAPABILITY_MINOR, device)
    details = {
        "memory": f"{memory.value / 2**30:.1f} GiB",
        "compute_capability": f"{major.value}.{minor.value}",
        "uuid": str(UUID(bytes=uuid.raw)),
    }
    return Device(name=name.value.decode(errors="replace"), kind="gpu", api="cuda", driver=description, details=details)
