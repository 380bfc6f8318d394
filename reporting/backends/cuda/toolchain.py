"""What a CUDA export needs besides a GPU. The compiler would find each lack only after minutes of tuning."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from reporting.system.errors import MissingRequirement


def require_cuda_toolchain(exporter: Mapping[str, str]) -> None:
    """`exporter` holds the exporting interpreter's library versions."""
    lacks = []
    if exporter["torch"].endswith("+cpu"):
        lacks.append(
            f"a CUDA build of torch, and the exporter has {exporter['torch']}: see https://pytorch.org/get-started/locally/"
        )
    homes = [str(Path(home, "bin", "nvcc")) for home in filter(None, [os.environ.get("CUDA_HOME")])]
    if not any(map(shutil.which, ["nvcc", *homes])):
        lacks.append("the CUDA toolkit: install it, and put its nvcc on PATH or set CUDA_HOME")
    if not shutil.which(compiler := os.environ.get("CXX", "g++")):
        lacks.append(f"a C++ compiler, and there is no {compiler}: install g++, or name another in CXX")
    if lacks:
        raise MissingRequirement("\n".join(f"Exporting for CUDA needs {lack}" for lack in lacks))
