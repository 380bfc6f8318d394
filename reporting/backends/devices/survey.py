"""Probes this machine's devices, and chooses the one that a variant gets."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.backends.contract.devices import Devices, Target
from reporting.backends.devices.machine import describe_machine
from reporting.backends.registry import GPU_APIS, devices_of
from reporting.system.errors import MissingRequirement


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


def main() -> int:
    """Exits 3 unless there is a GPU. It needs nothing installed, so set-up can ask before it downloads."""
    causes = []
    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        survey = Survey(Path(scratch), "hardware")
        for api in GPU_APIS:
            try:
                survey.target(api)
                return 0
            except MissingRequirement as error:
                causes.append(f"{api}: {error}")
    print("error: This machine has no GPU, so nothing was set up.", *causes, sep="\n\n", file=sys.stderr)
    return MissingRequirement.exit_code


if __name__ == "__main__":
    sys.exit(main())
