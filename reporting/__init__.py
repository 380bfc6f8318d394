# ruff: noqa: F405
"""Export Parakeet TDT to ExecuTorch, measure it, and report where it ran, how fast and how accurately.

The names below live in `reporting.api`. They load on first use, because workers import this package with numpy alone.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "BadInput",
    "Compared",
    "MissingRequirement",
    "Params",
    "ReportError",
    "Run",
    "Workspace",
    "cache",
    "check",
    "compare",
    "diagnose",
    "doctor",
    "init",
    "load",
    "merge",
    "open_workspace",
    "pack",
    "preview",
    "prune",
    "render",
    "run",
    "ship",
    "site",
    "transcribe",
    "unpack",
]

if TYPE_CHECKING:
    from reporting.api import *  # noqa: F403
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'reporting' has no attribute {name!r}")
        if sys.platform == "win32":
            errors = import_module("reporting.system.errors")
            raise errors.MissingRequirement(errors.NO_WINDOWS)
        import_module("reporting.notebook.cells").protect_cells()
        return getattr(import_module("reporting.api"), name)

    def __dir__():
        return __all__
