"""Whether an interpreter's torch and ExecuTorch fit each other."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from reporting.backends.registry import finding, runs_on_executorch
from reporting.system.children import inquire
from reporting.system.environments.releases import OLDEST, numbers_of, paired_torch
from reporting.system.errors import MissingRequirement

# Besides the torch that a release was built with.
_ALSO_EXPORTS_UNDER: dict[tuple[int, ...], tuple[int, ...]] = {(1, 4): (2, 11)}
_INSTALL = "executorch==1.4.1 torch==2.13.0 torchao safetensors"
_RELEASE = re.compile(r"(\d+\.\d+\.\d+)(\+(cpu|cu\d+))?")


def require_exporter(python: Path | None, backends: Sequence[str] = ()) -> dict[str, str]:
    """What `exporter.identify` says under that interpreter."""
    who = f"The exporting interpreter {python}" if python else "This environment"
    try:
        question = ["reporting.export.exporter:identify", *backends]
        libraries: dict[str, str] = inquire(question, finding(*backends), 120, str(python) if python else None)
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
    if missing := [name for name in ("executorch", "torch", "torchao", "safetensors") if name not in libraries]:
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
