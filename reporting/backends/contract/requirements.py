"""Whether this interpreter has the pip packages that a backend names."""

import shlex
import sys
from collections.abc import Iterable

from reporting.system.errors import MissingRequirement
from reporting.system.installed import own_version


def missing_packages(names: Iterable[str]) -> list[str]:
    """An entry such as executorch/exir is left out: it belongs to the exporter, which may be another interpreter."""
    return [name for name in dict.fromkeys(names) if "/" not in name and not own_version(name)]


def require_packages(who: str, names: Iterable[str]) -> None:
    if missing := missing_packages(names):
        command = shlex.join([sys.executable, "-m", "pip", "install", *missing])
        raise MissingRequirement(f"{who} needs {' and '.join(missing)}. Run: {command}")
