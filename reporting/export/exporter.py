"""Identifies the exporter that an interpreter has, without importing it. Run as a module, it replies in JSON."""

import hashlib
import importlib.metadata
import importlib.util
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reporting.process.children import reply

_LIBRARIES = ("executorch", "torch", "torchao", "safetensors")
# Backend engineers edit these in place, and the version does not change when they do.
_SOURCES = {
    "executorch": (
        "exir",
        "schema",
        *(f"backends/{name}" for name in ("transforms", "xnnpack", "vulkan", "cuda", "aoti")),
    ),
    "torchao": ("quantization",),
    "reporting": ("export", "parakeet"),
}
_SUFFIXES = (".py", ".fbs", ".yaml")
_SKIPPED_FOLDERS = {"__pycache__", "test", "tests", "third-party", "runtime"}


def installed_libraries() -> dict[str, str]:
    versions = {}
    for name in _LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def source_folders() -> list[Path]:
    specs = ((importlib.util.find_spec(package), parts) for package, parts in _SOURCES.items())
    return [
        Path(root, part)
        for spec, parts in specs
        if spec
        for root in spec.submodule_search_locations or ()
        for part in parts
    ]


def hash_sources(folders: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for folder in folders:
        for parent, children, files in os.walk(folder, followlinks=True):
            children[:] = sorted(set(children) - _SKIPPED_FOLDERS)
            for file in (Path(parent, name) for name in sorted(files) if name.endswith(_SUFFIXES)):
                digest.update(file.relative_to(folder).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()


if __name__ == "__main__":
    reply("exporter", libraries=installed_libraries(), source=hash_sources(source_folders()))
