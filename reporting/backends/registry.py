"""Finds backends: the folders beside this file, the folders that a variable lists, and other packages' entry points.

Each is a package with a `BACKEND`.
"""

import os
import sys
from functools import cache
from importlib import import_module, metadata, util
from pathlib import Path

from reporting.backends.contract.backend import FOLDERS_VARIABLE, Backend
from reporting.backends.contract.devices import Devices
from reporting.backends.executorch.delegate import Delegate
from reporting.backends.executorch.unlisted import Unlisted
from reporting.system.errors import MissingRequirement

ENTRY_POINTS = "parakeet_report.backends"


@cache
def built_in() -> tuple[Backend, ...]:
    """The reference first, then those for the CPU."""
    names = [file.parent.name for file in Path(__file__).parent.glob("*/__init__.py")]
    packages = [import_module(f"{__package__}.{name}") for name in names]
    found = [package.BACKEND for package in packages if hasattr(package, "BACKEND")]
    return tuple(sorted(found, key=lambda backend: (not backend.is_reference, bool(backend.devices), backend.name)))


def installed() -> dict[str, Backend]:
    backends = {backend.name: backend for backend in built_in()}
    for backend in _outside(os.environ.get(FOLDERS_VARIABLE, "")):
        backends.setdefault(backend.name, backend)
    return backends


def backend_named(name: str) -> Backend:
    """Parameters refuse a name that is not installed. A stored result may still have one, and gets `Unlisted`."""
    own = next((backend for backend in built_in() if backend.name == name), None)
    return own or installed().get(name) or Unlisted(name)


def delegate_named(name: str) -> Delegate:
    backend = backend_named(name)
    assert isinstance(backend, Delegate)
    return backend


def devices_of(api: str) -> type[Devices]:
    if api == "cpu":
        return Devices
    backend = backend_named(api)
    kind: type[Devices] = backend.load(str(backend.devices))
    return kind


def driver_backend() -> Backend:
    return next(backend for backend in built_in() if backend.has_drivers)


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
