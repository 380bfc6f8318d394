"""Finds NVIDIA GPUs, and proves that a process used one."""

from pathlib import Path

from reporting.backends.contract.devices import PROBE_SECONDS, Gpus, Target, select
from reporting.backends.cuda import driver
from reporting.results.from_json import from_dict
from reporting.results.schema import Device, Machine
from reporting.system.children import call_in_child
from reporting.system.errors import MissingRequirement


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
                list[Device], call_in_child([f"{driver.__name__}:list_devices"], {}, PROBE_SECONDS)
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
        if not driver.holds_context():
            raise MissingRequirement(f"Nothing shows that it ran on {device.name}: the worker holds no CUDA context.")
        return driver.list_devices()
