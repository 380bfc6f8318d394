"""Probes this machine's devices, and chooses the one that a variant gets."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from reporting.backends.contract.devices import Devices, Target
from reporting.backends.devices.machine import describe_machine
from reporting.backends.registry import GPU_APIS, devices_of


class Survey:
    """`scratch` holds generated files, and must last as long as the targets are in use."""

    def __init__(self, scratch: Path, require: str | None) -> None:
        self.machine = describe_machine()
        self._scratch, self._require = scratch, require
        with ThreadPoolExecutor() as pool:
            self._devices = dict(zip(GPU_APIS, pool.map(self._probe, GPU_APIS), strict=True))

    def devices(self, api: str) -> Devices:
        if api not in self._devices:
            self._devices[api] = self._probe(api)
        return self._devices[api]

    def target(self, api: str, gpu: str | None = None) -> Target:
        return self.devices(api).choose(gpu)

    def _probe(self, api: str) -> Devices:
        return devices_of(api)(api, self.machine, self._scratch, self._require)
