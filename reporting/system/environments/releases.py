"""An ExecuTorch to install, published or in a wheel of the user's, and what has to be installed with it."""

import re
from dataclasses import dataclass
from email.parser import BytesParser
from functools import cache
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from reporting.system.errors import BadInput
from reporting.system.files import sha256_of

OLDEST = "1.4.1"
"""The oldest release that exports this model."""
FIRST_STANDALONE = "1.6.0"
"""The first release whose runtime needs no torch. It is also the first with CUDA's backend and the event tracer."""
# Releases before 1.6.0 do not declare the torch that they were built with.
_TORCH_FOR = {"1.4": "2.13.0", "1.5": "2.14.1", "1.6.0": "2.15.0"}
_CUDA_RUNTIME = "nvidia-cuda-runtime>=13,<14; platform_system == 'Linux'"


@dataclass(frozen=True)
class Release:
    version: str
    requirement: str
    """What pip is given: `executorch==VERSION`, or a wheel's path."""
    torch: str | None
    """The version that pairs with it. None leaves the choice to the wheel's own requirements."""
    runtime_needs: tuple[str, ...] | None
    """All that its runtime needs. None if the runtime links torch, and so needs as much as the exporter."""
    digest: str = ""
    """Of a wheel's bytes, since two builds can have one version."""


def is_wheel(executorch: str) -> bool:
    return executorch.endswith(".whl")


def release_of(executorch: str) -> Release:
    """From the parameter `executorch`."""
    if is_wheel(executorch):
        try:
            status = Path(executorch).stat()
            return _read_wheel(Path(executorch), status.st_mtime_ns, status.st_size)
        except (OSError, BadZipFile) as error:
            raise BadInput(f"{executorch} cannot be read as a wheel: {error}.") from error
    standalone = numbers_of(executorch) >= numbers_of(FIRST_STANDALONE)
    needs = ("numpy>=2", _CUDA_RUNTIME) if standalone else None
    return Release(executorch, f"executorch=={executorch}", paired_torch(executorch), needs)


def paired_torch(version: str) -> str | None:
    return _TORCH_FOR.get(version) or _TORCH_FOR.get(".".join(version.split(".")[:2]))


def numbers_of(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])


@cache
def _read_wheel(path: Path, *_freshness: int) -> Release:
    with ZipFile(path) as wheel:
        names = wheel.namelist()
        bindings = [name for name in names if re.fullmatch(r"executorch/extension/pybindings/.+\.so", name)]
        record = next((name for name in names if re.fullmatch(r"executorch-[^/]+\.dist-info/METADATA", name)), None)
        if record is None:
            raise BadInput(f"{path} is not a wheel of ExecuTorch.")
        metadata = BytesParser().parsebytes(wheel.read(record))
        # The bindings of 1.5 have the name of those that need no torch, and still link it.
        links_torch = any("_portable_lib" in name or b"libtorch" in wheel.read(name) for name in bindings)
    version, declared = str(metadata["Version"]), [str(line) for line in metadata.get_all("Requires-Dist", [])]
    torch = next((pin[1] for line in declared if (pin := re.fullmatch(r"torch ?== ?([\d.]+)", line))), None)
    needs = tuple(line for line in declared if line.startswith(("numpy", "nvidia-")) and "extra" not in line)
    return Release(version, str(path), torch or paired_torch(version), None if links_torch else needs, sha256_of(path))
