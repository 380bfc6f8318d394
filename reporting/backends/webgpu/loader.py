"""Opens the engine in a worker, on the device that was chosen for it."""

import os
from pathlib import Path

from reporting.backends.contract.devices import PROBE_SECONDS
from reporting.backends.contract.job import Job
from reporting.backends.contract.loader import Loader
from reporting.backends.devices.vulkan import loader as vulkan
from reporting.backends.webgpu.engine import ANY_ADAPTER, WebGpuEngine
from reporting.results.from_json import from_dict
from reporting.results.schema import Device
from reporting.system.children import call_in_child

_PREFERENCE = {"discrete GPU": 0, "integrated GPU": 1, "CPU": 2}


class WebGpuLoader(Loader):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        # The worker has one driver pinned, and proves afterwards which kind of device that is.
        os.environ[ANY_ADAPTER] = "1"
        # Listed by a child, since the proof is that nothing but the runtime made this process map the driver.
        devices = from_dict(list[Device], call_in_child([f"{vulkan.__name__}:list_devices"], {}, PROBE_SECONDS))
        self._adapter = adapter_of(devices, int(os.environ["ETVK_DEVICE_INDEX"]))

    def load(self, threads: int | None) -> WebGpuEngine:
        return WebGpuEngine(Path(str(self.job.program)).parent, threads, self._adapter)


def adapter_of(devices: list[Device], index: int) -> int:
    """WebGPU's number for one of a driver's devices, which it sorts by type."""
    ranks = [_PREFERENCE.get(device.details["type"], len(_PREFERENCE)) for device in devices]
    return sorted(range(len(devices)), key=ranks.__getitem__).index(index)
