"""Identifies the exporter that an interpreter has, without importing it."""

import hashlib
import importlib.util
from collections.abc import Iterator, Sequence
from pathlib import Path

from reporting.backends.contract.backend import Backend
from reporting.backends.registry import backend_named, delegate_named, module_of, outside_folder, runs_on_executorch
from reporting.parakeet.code_hash import hash_code
from reporting.system.files import hash_sources
from reporting.system.installed import own_version

_LIBRARIES = ("executorch", "torch", "torchao", "safetensors")


def entry_modules(backends: Sequence[Backend]) -> Iterator[str]:
    """Where an export for these backends enters the tool's own code."""
    for backend in backends:
        yield from (kind.__module__ for kind in type(backend).__mro__)
        yield module_of(backend, str(backend.builder))
        if runs_on_executorch(backend.name):
            delegate = delegate_named(backend.name)
            yield from (module_of(backend, part) for part in (delegate.modules, delegate.lowering))
        if outside_folder(backend):
            # Its imports are not followed, so it is taken to use what a builder can.
            yield "reporting.backends.contract.methods"


def source_folders(backends: Sequence[Backend]) -> list[Path]:
    """Code of other packages. Backend engineers edit ExecuTorch in place, and its version does not change."""
    folders = list(filter(None, map(outside_folder, backends)))
    for source in dict.fromkeys(name for backend in backends for name in backend.export_packages if "/" in name):
        package, _, part = source.partition("/")
        spec = importlib.util.find_spec(package)
        folders += [Path(root, part) for root in (spec and spec.submodule_search_locations) or ()]
    return folders


def identify(*names: str) -> dict[str, str]:
    """The libraries' versions, and under `source` a hash of the code that exports for these backends."""
    backends = list(map(backend_named, names))
    source = hashlib.sha256((hash_code(entry_modules(backends)) + hash_sources(source_folders(backends))).encode())
    packages = [*_LIBRARIES, *(name for backend in backends for name in backend.export_packages if "/" not in name)]
    return {name: version for name in packages if (version := own_version(name))} | {"source": source.hexdigest()[:16]}
