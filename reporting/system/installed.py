"""What this interpreter has installed, found without importing it."""

import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

# Where wheels keep native code. Searching all of torch would take a second.
_NATIVE = ("*", "lib*/*", "capi/*", "extension/pybindings/*", "kernels/*/*", "backends/*/*")


def own_version(package: str) -> str:
    """Empty if the package is absent."""
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return ""


def has_cpu_torch() -> bool:
    return own_version("torch").endswith("+cpu")


def file_stamp(file: Path) -> tuple[str, int, int, int]:
    """Changes when the file does. A copy can keep the old time of modification, but not the time of change."""
    try:
        status = file.stat()
    except OSError:
        return str(file), 0, 0, 0
    return str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def package_stamps(*names: str) -> dict[str, object]:
    """Each package's version and native code. A build from source changes the code and keeps the version."""
    stamps: dict[str, object] = {}
    for name in names:
        version, spec = own_version(name), find_spec(name)
        folders = [Path(folder) for folder in (spec and spec.submodule_search_locations) or []]
        native = sorted(file for folder in folders for pattern in _NATIVE for file in folder.glob(pattern))
        # Linking a package into another environment changes its files' time of change, and nothing that runs.
        stamps[name] = version, [file_stamp(file)[:3] for file in native if {".so", ".dylib"} & set(file.suffixes)]
    return stamps


def leave_out_slow_imports() -> None:
    """JupyterLab installs a parser of IRIs, whose grammar jsonschema builds at every import. No notebook needs it."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
