"""Whether an interpreter's torch and ExecuTorch fit each other."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from reporting.backends.registry import backend_named
from reporting.errors import MissingRequirement
from reporting.process.children import child_environment, module_command, parse_message
from reporting.process.spawning import capture

# The first torch is the one that each release was built with.
_TORCH_FOR = {"1.4": ("2.13", "2.11"), "1.5": ("2.14",), "1.6": ("2.15",)}
_OLDEST = (1, 4, 1)
_INSTALL = "pip install executorch==1.4.1 torch==2.13.0 torchao safetensors"
_RELEASE = re.compile(r"(\d+\.\d+)\.\d+(\+(cpu|cu\d+))?")


def require_exporter(python: Path | None, backends: Sequence[str] = ()) -> dict[str, str]:
    """The exporter's library versions, and under `source` a hash of the code that exports for these backends."""
    who = f"The exporting interpreter {python}" if python else "This environment"
    command = [*module_command("reporting.export.exporter", str(python) if python else None), *backends]
    settings = {key: value for name in backends for key, value in backend_named(name).environment.items()}
    try:
        answer = capture(command, 120, env=child_environment(settings))
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MissingRequirement(f"{who} does not start: {error}") from error
    message = next(filter(None, map(parse_message, answer.stdout.splitlines())), None)
    if message is None:
        raise MissingRequirement(f"{who} is not a working Python 3.11 or newer: {answer.stderr[-500:].strip()}")
    libraries: dict[str, str] = message["libraries"]
    if problem := misfit(libraries):
        raise MissingRequirement(f"{who} {problem}")
    return libraries | {"source": message["source"][:16]}


def misfit(libraries: dict[str, str]) -> str | None:
    """Builds from source and releases newer than ours are let through: their makers chose the torch."""
    if missing := [name for name in ("executorch", "torch", "torchao", "safetensors") if name not in libraries]:
        return f"cannot export: it lacks {', '.join(missing)}. Run: {_INSTALL}"
    executorch, torch = libraries["executorch"], libraries["torch"]
    if tuple(int(number) for number in re.findall(r"\d+", executorch)[:3]) < _OLDEST:
        return f"has ExecuTorch {executorch}, and 1.4.1 is the oldest that exports this model. Run: {_INSTALL}"
    release = _RELEASE.fullmatch(executorch)
    fitting = _TORCH_FOR.get(release[1]) if release else None
    if fitting and ".".join(torch.split(".")[:2]) not in fitting:
        return (
            f"has ExecuTorch {executorch} with torch {torch}, which do not fit. "
            f"Run: pip install executorch=={executorch.partition('+')[0]} 'torch=={fitting[0]}.*'"
        )
    return None
