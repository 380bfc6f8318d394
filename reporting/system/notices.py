"""Remarks for the user that are neither results nor errors."""

import sys
from typing import Any


def notebook_shell() -> Any:
    """The IPython shell, if this process is a Jupyter kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def notice(text: str) -> None:
    """On stderr, except in a notebook, which would show that as a red box."""
    print(text, file=sys.stdout if notebook_shell() else sys.stderr)
