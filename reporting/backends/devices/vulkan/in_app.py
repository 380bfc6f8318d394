"""Holds a shipped app to a GPU. Left alone, a Vulkan runtime takes a software renderer without a word."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.backends.devices.vulkan.drivers import DEVICE_INDEX, find_manifests
from reporting.backends.devices.vulkan.loader import list_devices, preference
from reporting.results.schema import Device
from reporting.system.errors import MissingRequirement


@contextmanager
def choosing_device(name: str, kind: str) -> Iterator[None]:
    """A runtime that loads inside the block sees one driver. `name` and `kind` are the measured device's.

    Only an export that was measured on a software renderer may run on one.
    """
    with TemporaryDirectory() as scratch:
        found = list(_devices(Path(scratch)))
        if not (usable := [(device, pin) for device, pin in found if device.kind in ("gpu", kind)]):
            offered = ", ".join(f"{device.name} (software)" for device, _ in found) or "no device"
            raise MissingRequirement(
                f"This model needs a GPU, and Vulkan offers {offered}. Install the GPU's Vulkan driver. "
                "A container needs NVIDIA_DRIVER_CAPABILITIES=all to get NVIDIA's."
            )
        device, pin = min(usable, key=lambda it: (it[0].kind != "gpu", it[0].name != name, preference(it[0])))
        if device.kind != "gpu":
            print(f"Running on {device.name}, a software renderer.", file=sys.stderr)
        with _environment(pin):
            yield


def _devices(scratch: Path) -> Iterator[tuple[Device, dict[str, str]]]:
    """Each with the environment that selects it. The user's own choice of driver and index stands."""
    for manifest in find_manifests(scratch):
        devices = []
        with _environment(manifest.environment), suppress(MissingRequirement):
            devices = list_devices()
        for index, device in enumerate(devices):
            if os.environ.get(DEVICE_INDEX, "") in ("", str(index)):
                yield device, manifest.pinned_to(devices, index)


@contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    """Put back afterwards, since the program around the transcriber may use Vulkan too."""

    def apply(values: Mapping[str, str]) -> None:
        os.environ.update(values)
        for variable in (variable for variable, value in values.items() if not value):
            del os.environ[variable]

    before = {variable: os.environ.get(variable, "") for variable in settings}
    apply(settings)
    try:
        yield
    finally:
        apply(before)
