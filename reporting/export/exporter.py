"""Identifies the exporter that an interpreter has, without importing it. Run as a module, it replies in JSON."""

import hashlib
import importlib.metadata
import importlib.util
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from reporting.backends.base import Backend
from reporting.backends.registry import backend_named
from reporting.process.children import reply

_LIBRARIES = ("executorch", "torch", "torchao", "safetensors")
_SUFFIXES = (".py", ".fbs", ".yaml")
_SKIPPED_FOLDERS = {"__pycache__", "test", "tests", "third-party", "runtime"}
_PACKAGE = Path(__file__).resolve().parents[1]
# These decide whether and where an export is made, and nothing that is in it.
_AROUND_EXPORTS = {
    _PACKAGE / "export" / f"{name}.py"
    for name in (
        "cache",
        "calibrating",
        "calibration_audio",
        "child_process",
        "needs",
        "profiling",
        "stage",
        "versions",
    )
}


def installed_libraries(backends: Iterable[Backend]) -> dict[str, str]:
    versions = {}
    for name in (*_LIBRARIES, *(name for backend in backends for name in backend.export_packages)):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def source_folders(backends: Sequence[Backend]) -> list[Path]:
    """Backend engineers edit ExecuTorch in place, and its version does not change when they do."""
    folders = [
        _PACKAGE / "export",
        _PACKAGE / "parakeet",
        _PACKAGE / "quantization",
        *(backend.folder for backend in backends),
    ]
    for source in dict.fromkeys(source for backend in backends for source in backend.sources):
        package, _, part = source.partition("/")
        spec = importlib.util.find_spec(package)
        folders += [Path(root, part) for root in (spec and spec.submodule_search_locations) or ()]
    return folders


def hash_sources(folders: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for folder in folders:
        for parent, children, files in os.walk(folder, followlinks=True):
            children[:] = sorted(set(children) - _SKIPPED_FOLDERS)
            for file in (Path(parent, name) for name in sorted(files) if name.endswith(_SUFFIXES)):
                if file not in _AROUND_EXPORTS:
                    digest.update(file.relative_to(folder).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()


if __name__ == "__main__":
    named = list(map(backend_named, sys.argv[1:]))
    reply("exporter", libraries=installed_libraries(named), source=hash_sources(source_folders(named)))
