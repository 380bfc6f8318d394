"""Finds shared libraries, and what they lack."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from reporting.system.children import capture, child_environment


def find_library(name: str, settings: Mapping[str, str]) -> Path | None:
    """Where the dynamic linker would find `name`, under the environment that `settings` amend."""
    if "/" in name:
        return Path(name) if Path(name).is_file() else None
    folders = child_environment(settings).get("LD_LIBRARY_PATH", "").split(os.pathsep)
    candidates = [Path(folder, name) for folder in folders if folder]
    candidates += [path for path in _linker_cache() if path.name == name]
    return next((path for path in candidates if path.is_file()), None)


def missing_dependencies(library: Path, settings: Mapping[str, str]) -> list[str]:
    listing = _output(["ldd", str(library)], settings)
    return list(dict.fromkeys(re.findall(r"(\S+) => not found", listing)))


def linked_libraries(binary: Path) -> list[Path]:
    return [Path(path) for path in re.findall(r"=> (/.*) \(0x", _output(["ldd", str(binary)], {}))]


def stem(library: str) -> str:
    """`libEGL_nvidia` for both libEGL_nvidia.so.0 and the versioned file behind that link."""
    return Path(library).name.partition(".so")[0]


@cache
def _linker_cache() -> list[Path]:
    listing = _output([shutil.which("ldconfig") or "/sbin/ldconfig", "-p"], {})
    return [Path(path) for path in re.findall(r"=> (.+)", listing)]


def _output(command: list[str], settings: Mapping[str, str]) -> str:
    try:
        return capture(command, 10, env=child_environment({**settings, "LC_ALL": "C"})).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
