"""Optional imports that cost seconds, and that the tool's own processes have no use for."""

import sys


def leave_out_slow_imports() -> None:
    """JupyterLab installs a parser of IRIs, whose grammar jsonschema builds at every import. No notebook needs it."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
