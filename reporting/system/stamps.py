"""Stamps that change when what would run a variant is upgraded or rebuilt. They import none of it."""

from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

Stamp = tuple[str, int, int, int]
# Where wheels keep it. Searching all of torch would take a second.
_NATIVE = ("*", "lib*/*", "capi/*", "extension/pybindings/*", "kernels/*/*", "backends/*/*")


def file_stamp(file: Path) -> Stamp:
    """A copy can keep the old time of modification, but not the time of change."""
    try:
        status = file.stat()
    except OSError:
        return str(file), 0, 0, 0
    return str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def package_stamps(*names: str) -> dict[str, object]:
    """Each package's version and native code. A build from source changes the code and keeps the version."""
    stamps: dict[str, object] = {}
    for name in names:
        version, spec = None, find_spec(name)
        with suppress(metadata.PackageNotFoundError):
            version = metadata.version(name)
        folders = [Path(folder) for folder in (spec and spec.submodule_search_locations) or []]
        native = sorted(file for folder in folders for pattern in _NATIVE for file in folder.glob(pattern))
        # Linking a package into another environment changes its files' time of change, and nothing that runs.
        stamps[name] = version, [file_stamp(file)[:3] for file in native if {".so", ".dylib"} & set(file.suffixes)]
    return stamps
