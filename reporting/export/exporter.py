"""Which exporter an interpreter has, found without importing it, and whether its torch and ExecuTorch fit."""

import hashlib
import importlib.util
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from reporting.backends.contract.backend import Backend
from reporting.backends.registry import (
    backend_named,
    delegate_named,
    finding,
    module_of,
    outside_folder,
    runs_on_executorch,
)
from reporting.parakeet.code_hash import hash_code
from reporting.system.children import call_in_child
from reporting.system.environments.releases import OLDEST, numbers_of, paired_torch
from reporting.system.errors import MissingRequirement
from reporting.system.files import hash_sources
from reporting.system.installed import own_version

_LIBRARIES = ("executorch", "torch", "torchao", "safetensors")
# Besides the torch that a release was built with.
_ALSO_EXPORTS_UNDER: dict[tuple[int, ...], tuple[int, ...]] = {(1, 4): (2, 11)}
_INSTALL = "executorch==1.4.1 torch==2.13.0 torchao safetensors"
_RELEASE = re.compile(r"(\d+\.\d+\.\d+)(\+(cpu|cu\d+))?")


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


def require_exporter(python: Path | None, backends: Sequence[str] = ()) -> dict[str, str]:
    """What `identify` says under that interpreter."""
    who = f"The exporting interpreter {python}" if python else "This environment"
    try:
        question = [f"{__name__}:identify", *backends]
        libraries: dict[str, str] = call_in_child(question, finding(*backends), 120, str(python) if python else None)
    except MissingRequirement as error:
        raise MissingRequirement(f"{who} is not a working Python 3.11 or newer. {error}") from error
    if backends and not any(map(runs_on_executorch, backends)):
        libraries.pop("executorch", None)
    elif problem := misfit(libraries, python):
        raise MissingRequirement(f"{who} {problem}")
    return libraries


def misfit(libraries: dict[str, str], python: Path | None = None) -> str | None:
    """Builds from source and releases newer than ours are let through: their makers chose the torch."""
    run = f"Run: {shlex.quote(str(python or sys.executable))} -m pip install"
    if missing := [name for name in _LIBRARIES if name not in libraries]:
        return f"cannot export: it lacks {', '.join(missing)}. {run} {_INSTALL}"
    executorch, torch = libraries["executorch"], libraries["torch"]
    if numbers_of(executorch) < numbers_of(OLDEST):
        return f"has ExecuTorch {executorch}, and {OLDEST} is the oldest that exports this model. {run} {_INSTALL}"
    release = _RELEASE.fullmatch(executorch)
    paired = paired_torch(release[1]) if release else None
    also = _ALSO_EXPORTS_UNDER.get(numbers_of(executorch)[:2])
    if paired and numbers_of(torch)[:2] not in (numbers_of(paired)[:2], also):
        return (
            f"has ExecuTorch {executorch} with torch {torch}, which do not fit. "
            f"{run} executorch=={executorch.partition('+')[0]} 'torch=={paired.rpartition('.')[0]}.*'"
        )
    return None
