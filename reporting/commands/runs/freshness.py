"""Fingerprints of what a stage depends on, so that a notebook repeats only the stages that a change affects."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from reporting.backends.contract.variant import options_of
from reporting.commands.runs.machine_state import machine_state
from reporting.config.run import Params
from reporting.results.schema import Results

# These change how measurements are judged and shown, and not the measurements.
_JUDGING: dict[str, Any] = {
    "title": True,
    "accuracy": True,
    "gate": True,
    "max_size_mb": True,
    "max_memory_mb": True,
    "notebooks": True,
    "language": True,
    "embed_audio": True,
    "cell_timeout": True,
    "export_timeout": True,
    "variants": {"__all__": {"base", "experiment"}},
}


def device_key(params: Params, notes: Sequence[str] = ()) -> str:
    """The notes on the audio are stored with this stage, and must not outlive their cause."""
    chosen = params.model_dump(mode="json", include={"device", "gpu", "variants", "executorch"}, exclude=_JUDGING)
    return _digest([chosen, notes, machine_state(params)])


def measurement_key(params: Params, exported: Results) -> str:
    """It goes by content, so it also notices an edited recording, new weights or a changed exporter.

    It is empty, and matches nothing, where a user's function is simulated: no export vouches for what that reads.
    """
    if any(each.is_simulated and (each.edit or each.rounding) for each in map(options_of, exported.variants)):
        return ""
    # A run that stops once the pick is proven transcribes as much as its limits ask for.
    stops_early = params.decide_seconds is not None
    return _digest(
        [
            params.model_dump(mode="json", exclude=_JUDGING),
            stops_early and params.model_dump(mode="json", include={"accuracy", "max_size_mb", "max_memory_mb"}),
            machine_state(params),
            exported.tool_version,
            exported.warnings,
            exported.model and exported.model.fingerprint,
            [asdict(machine) for machine in exported.machines],
            [(clip.id, clip.sha256, clip.cuts, clip.overlaps) for clip in exported.clips],
            [(variant.status, variant.export and variant.export.sha256) for variant in exported.variants],
            [variant.calibration.key for variant in exported.variants if variant.calibration],
            [variant.model.fingerprint for variant in exported.variants if variant.model],
        ]
    )


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
