"""Identifies the exporter that an interpreter has, without importing it. Run as a module, it replies in JSON."""

import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from reporting.backends.contract.backend import Backend
from reporting.backends.registry import backend_named
from reporting.system.children import reply
from reporting.system.files import PACKAGE, hash_sources

_LIBRARIES = ("executorch", "torch", "torchao", "safetensors")
_SHARED_SOURCES = ("backends/contract", "backends/executorch", "parakeet")


def installed_libraries(backends: Iterable[Backend]) -> dict[str, str]:
    versions = {}
    for name in (*_LIBRARIES, *(name for backend in backends for name in backend.export_packages if "/" not in name)):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def source_folders(backends: Sequence[Backend]) -> list[Path]:
    """Backend engineers edit ExecuTorch in place, and its version does not change when they do."""
    folders = [*(PACKAGE / name for name in _SHARED_SOURCES), *(backend.folder for backend in backends)]
    for source in dict.fromkeys(source for backend in backends for source in backend.export_packages if "/" in source):
        package, _, part = source.partition("/")
        spec = importlib.util.find_spec(package)
        folders += [Path(root, part) for root in (spec and spec.submodule_search_locations) or ()]
    return folders


if __name__ == "__main__":
    named = list(map(backend_named, sys.argv[1:]))
    reply("exporter", libraries=installed_libraries(named), source=hash_sources(source_folders(named)))
