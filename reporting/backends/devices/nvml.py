"""Memory, energy and other users of an NVIDIA GPU. Each reading is None where NVML does not have it."""

import time
from dataclasses import dataclass
from functools import cache
from typing import Any

from reporting.results.schema import Device

# NVML's load is an average over up to a second. A desktop's display stays below this share.
SETTLING_SECONDS, _IDLE_PERCENT = 2.0, 20


@cache
def _library() -> Any:
    try:
        import pynvml
    except ImportError:
        return None
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return None
    return pynvml


def _read(function: str, *arguments: Any) -> Any:
    if (nvml := _library()) is None:
        return None
    try:
        return getattr(nvml, function)(*arguments)
    except nvml.NVMLError:
        return None


def driver_version() -> str | None:
    version: str | None = _read("nvmlSystemGetDriverVersion")
    return version


@dataclass(frozen=True)
class GpuGauge:
    uuid: str

    @property
    def _handle(self) -> Any:
        return _read("nvmlDeviceGetHandleByUUID", f"GPU-{self.uuid}")

    def used_bytes(self) -> int | None:
        memory = _read("nvmlDeviceGetMemoryInfo", self._handle)
        return None if memory is None else int(memory.used)

    def free_bytes(self) -> int | None:
        memory = _read("nvmlDeviceGetMemoryInfo", self._handle)
        return None if memory is None else int(memory.free)

    def joules(self) -> float | None:
        millijoules = _read("nvmlDeviceGetTotalEnergyConsumption", self._handle)
        return None if millijoules is None else float(millijoules) / 1000

    def comes_to_rest(self) -> bool:
        """While none of our workers computes, a GPU that stays loaded is computing for another process."""
        deadline = time.monotonic() + SETTLING_SECONDS
        while (load := _read("nvmlDeviceGetUtilizationRates", self._handle)) and load.gpu >= _IDLE_PERCENT:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        return True

    def processes(self) -> dict[int, int | None]:
        """Memory by process id. Inside a container the ids may be the host's."""
        kinds = (_read(f"nvmlDeviceGet{kind}RunningProcesses", self._handle) for kind in ("Compute", "Graphics"))
        return {process.pid: process.usedGpuMemory for listed in kinds for process in listed or ()}


def gauge_of(device: Device | None) -> GpuGauge | None:
    """Vulkan, CUDA and NVML all know a GPU by the same UUID."""
    if device is None or device.kind != "gpu" or "uuid" not in device.details:
        return None
    gauge = GpuGauge(device.details["uuid"])
    return None if gauge._handle is None else gauge
