"""Finds backends: the folders beside this file, the folders that a variable lists, and other packages' entry points.

Each is a package with a `BACKEND`.
"""

import os
import sys
from collections.abc import Mapping
from functools import cache
from importlib import import_module, metadata, util
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

from reporting.backends.contract.backend import Backend
from reporting.backends.contract.devices import Devices, UnprovenDevices
from reporting.backends.executorch.delegate import Delegate, Unlisted
from reporting.system.errors import MissingRequirement

FOLDERS_VARIABLE = "PARAKEET_REPORT_BACKENDS"
GPU_APIS = {
    "cuda": "reporting.backends.cuda.devices:CudaDevices",
    "vulkan": "reporting.backends.devices.vulkan.probe:VulkanDevices",
}
ENTRY_POINTS = "parakeet_report.backends"


@cache
def built_in() -> tuple[Backend, ...]:
    """The reference first, then those for the CPU."""
    names = [file.parent.name for file in Path(__file__).parent.glob("*/__init__.py")]
    packages = [import_module(f"{__package__}.{name}") for name in names]
    found = [package.BACKEND for package in packages if hasattr(package, "BACKEND")]
    return tuple(sorted(found, key=lambda backend: (bool(backend.builder), backend.api != "cpu", backend.name)))


def installed() -> dict[str, Backend]:
    backends = {backend.name: backend for backend in built_in()}
    for backend in _outside(os.environ.get(FOLDERS_VARIABLE, "")):
        backends.setdefault(backend.name, backend)
    return backends


def backend_named(name: str) -> Backend:
    """Parameters refuse a name that is not installed. A stored result may still have one, and gets `Unlisted`."""
    own = next((backend for backend in built_in() if backend.name == name), None)
    return own or installed().get(name) or Unlisted(name)


def runs_on_executorch(name: str) -> bool:
    return "runtime" in backend_named(name).options


def delegate_named(name: str) -> Delegate:
    """For a backend that `runs_on_executorch`."""
    return cast(Delegate, backend_named(name))


def api_of(name: str, keys: Mapping[str, Any]) -> str:
    """The kind of device that a variant with these keys runs on. A backend's own kind goes by the backend's name."""
    backend = backend_named(name)
    api = name if ":" in backend.api else backend.api
    return next((str(keys[key]) for key, option in backend.options.items() if option.is_api and key in keys), api)


def devices_of(api: str) -> type[Devices]:
    if api == "cpu":
        return Devices
    backend = backend_named(api)
    part = GPU_APIS.get(api, backend.api)
    return cast(type[Devices], load_part(backend, part)) if ":" in part else UnprovenDevices


def module_of(backend: Backend, part: str) -> str:
    """The full name of the module in a description's "module:attribute"."""
    return util.resolve_name(part.partition(":")[0], sys.modules[type(backend).__module__].__package__)


def load_part(backend: Backend, part: str) -> Any:
    return attrgetter(part.partition(":")[2])(import_module(module_of(backend, part)))


def outside_folder(backend: Backend) -> Path | None:
    """Where the code of another package's backend is."""
    package = module_of(backend, ".")
    return None if package.startswith(f"{__package__}.") else Path(str(sys.modules[package].__file__)).parent


def finding(*names: str) -> dict[str, str]:
    """The environment in which a child finds these backends, even under an interpreter that does not have them."""
    folders = [str(folder) for name in names if (folder := outside_folder(backend_named(name)))]
    return {FOLDERS_VARIABLE: os.pathsep.join(folders)} if folders else {}


@cache
def _outside(listed: str) -> list[Backend]:
    folders = [Path(entry).absolute() for entry in listed.split(os.pathsep) if entry]
    points = metadata.entry_points(group=ENTRY_POINTS)
    return [*(_load(folder.name, folder) for folder in folders), *(_load(point.module) for point in points)]


def _load(package: str, folder: Path | None = None) -> Backend:
    try:
        if folder and package not in sys.modules:
            # Only this package becomes importable: its neighbours may belong to another interpreter.
            spec = util.spec_from_file_location(package, folder / "__init__.py")
            assert spec and spec.loader
            sys.modules[package] = util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[package])
        backend: Backend = import_module(package).BACKEND
    except Exception as error:
        sys.modules.pop(package, None)
        raise MissingRequirement(f"The backend {folder or package} does not load: {error}") from error
    return backend
