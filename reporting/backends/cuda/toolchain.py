"""What a CUDA export needs. The compiler would find each lack only after a large download and minutes of work."""

import os
import shutil
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from reporting.backends.contract.devices import ARCHITECTURE
from reporting.backends.cuda import devices
from reporting.results.schema import Device
from reporting.system.errors import MissingRequirement

_OLDEST_GPU, _OLDEST_WITH_BFLOAT16 = 7.5, 8.0


def require_capability(device: Device, precision: str) -> None:
    capability = float(device.details[ARCHITECTURE])
    found = f"{device.name} has compute capability {capability}"
    if capability < _OLDEST_GPU:
        raise MissingRequirement(f"{found}, and CUDA 13 needs {_OLDEST_GPU}. Use a webgpu variant on this GPU.")
    if precision == "4w" and capability < _OLDEST_WITH_BFLOAT16:
        raise MissingRequirement(
            f"{found}. CUDA's 4-bit kernel multiplies in bfloat16, which needs {_OLDEST_WITH_BFLOAT16}. Use cuda-fp16."
        )


def require_cuda_toolchain(exporter: Mapping[str, str]) -> None:
    """`exporter` holds the exporting interpreter's library versions."""
    lacks, torch = [], exporter["torch"]
    if torch.endswith("+cpu"):
        lacks.append(
            f"a CUDA build of torch, and the exporter has {torch}: see https://pytorch.org/get-started/locally/"
        )
    elif "+cu12" not in torch and (newest := devices.cuda_version()[0]) < 13:
        lacks.append(f"NVIDIA's driver 580 or newer, for CUDA 13, and this one stops at CUDA {newest}: update it")
    homes = [str(Path(home, "bin", "nvcc")) for home in filter(None, [os.environ.get("CUDA_HOME")])]
    if not any(map(shutil.which, ["nvcc", *homes])):
        lacks.append("the CUDA toolkit: install it, and put its nvcc on PATH or set CUDA_HOME")
    if not shutil.which(compiler := os.environ.get("CXX", "g++")):
        lacks.append(f"a C++ compiler, and there is no {compiler}: install g++, or name another in CXX")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        package = f"python{sysconfig.get_python_version()}-dev"
        lacks.append(f"Python.h, with which Triton starts its kernels: install Python's headers (on Debian, {package})")
    if lacks:
        raise MissingRequirement("\n".join(f"Exporting for CUDA needs {lack}" for lack in lacks))
