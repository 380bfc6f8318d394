"""Fingerprints of what a stage depends on, so that a notebook repeats only the stages that a change affects."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from reporting.config.interpreters import runtime_of
from reporting.params import Params
from reporting.results import Results

# These change how measurements are judged and shown, and not the measurements.
_JUDGING: dict[str, Any] = {
    "title": True,
    "accuracy": True,
    "gate": True,
    "max_size_mb": True,
    "max_memory_mb": True,
    "notebooks": True,
    "language": True,
    "cell_timeout": True,
    "export_timeout": True,
    "variants": {"__all__": {"base", "experiment"}},
}


def device_key(params: Params) -> str:
    chosen = params.model_dump(mode="json", include={"device", "gpu", "variants", "executorch"}, exclude=_JUDGING)
    return _digest([chosen, _runtimes(params)])


def measurement_key(params: Params, exported: Results) -> str:
    """It goes by content, so it also notices an edited recording, new weights or a changed exporter."""
    return _digest(
        [
            params.model_dump(mode="json", exclude=_JUDGING),
            _runtimes(params),
            exported.tool_version,
            exported.model and exported.model.fingerprint,
            [asdict(machine) for machine in exported.machines],
            [(clip.id, clip.sha256, clip.cuts) for clip in exported.clips],
            [(variant.status, variant.export and variant.export.sha256) for variant in exported.variants],
            [variant.calibration.key for variant in exported.variants if variant.calibration],
            [variant.model.fingerprint for variant in exported.variants if variant.model],
        ]
    )


def _runtimes(params: Params) -> list[Any]:
    """A runtime that is rebuilt in place is a new runtime."""
    values = [value for variant in params.variants for value in runtime_of(params, variant).model_dump().values()]
    return [(str(v), isinstance(v, Path) and v.exists() and v.stat().st_mtime_ns) for v in values]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
