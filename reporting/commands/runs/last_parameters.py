"""The parameters that a notebook last set, so that the other notebooks follow them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from reporting.commands.runs.project import Overrides, Profile
from reporting.config.locations import project_root
from reporting.config.run import Params
from reporting.system.files import write_text

_FIRST: dict[str, Any] = {"profile": "smoke", "overrides": {}, "out": None}


def recall() -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return _FIRST | dict(json.loads(_file().read_bytes()))
    return dict(_FIRST)


def remember(profile: Profile, overrides: Overrides, out: Path | None, params: Params) -> None:
    """Overrides are kept as they resolved, since they may hold functions and relative paths."""
    overrides = [overrides] if isinstance(overrides, str) else overrides
    names = overrides if isinstance(overrides, Mapping) else [pair.partition("=")[0] for pair in overrides]
    resolved = params.model_dump(mode="json", include={name.strip().partition(".")[0] for name in names})
    _file().parent.mkdir(parents=True, exist_ok=True)
    write_text(_file(), json.dumps({"profile": str(profile), "overrides": resolved, "out": out and str(out)}))


def _file() -> Path:
    return project_root() / "output" / ".notebook-parameters.json"
