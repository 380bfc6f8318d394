"""What keeps two runs from being compared or merged, and what has to be said when they are."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from typing import Any

from reporting.analysis.entries import Entry, machine_of
from reporting.analysis.wording import count
from reporting.config.variant import Variant
from reporting.measure.stats.speed import table_clip
from reporting.results.schema import Model, Results

# These say how a variant is judged, or where its files lie. What those files are is in `runtime` and `export`.
_NOT_SETTINGS = {"name", "base", "optional", "if_available", "experiment"}
_NOT_SETTINGS |= {"model", "program", "export_python", "executorch", "runtime"}


def audio_differences(one: Results, other: Results) -> Iterator[str]:
    """A run that stopped before it had read its audio differs from none."""
    if not one.clips or not other.clips:
        return
    ours, theirs = (Counter(clip.sha256 for clip in run.clips) for run in (one, other))
    timed, other_timed = table_clip(one), table_clip(other)
    if ours != theirs:
        sizes = f"{count(len(one.clips), 'clip')} against {len(other.clips):,}"
        yield f"The audio differs: {sizes}, with {(ours & theirs).total():,} in common."
    elif _labels(one) != _labels(other):
        yield "The audio's human transcripts or languages differ."
    elif timed and other_timed and timed.sha256 != other_timed.sha256:
        yield f"The timed audio differs: clip {timed.id} against {other_timed.id}."


def weights_differences(one: Model | None, other: Model | None) -> Iterator[str]:
    if one and other and one.fingerprint != other.fingerprint:
        ours, theirs = (f"{model.name} ({model.fingerprint[:12]})" for model in (one, other))
        yield f"The weights differ: {ours} against {theirs}."


def hardware_of(entry: Entry) -> str:
    """The device and its host, in words. Two variants' times compare only if this is the same."""
    device, machine = entry.variant.device, machine_of(entry.results, entry.variant)
    parts = [f"{device.name} (software)" if device.kind == "software" else device.name] if device else []
    if machine:
        host = f"{machine.cpu}, {count(machine.cores, 'core')}"
        parts = [host] if parts == [machine.cpu] else [*parts, host]
    return " with ".join(parts) or "an unknown device"


def settings_of(entry: Entry) -> dict[str, str]:
    """Everything besides the hardware that can change a variant's figures: its options, runtime and exporter."""
    variant, params = entry.variant, entry.results.params
    settings = {key: _spelt(each) for key, each in (_defaults() | variant.options).items() if key not in _NOT_SETTINGS}
    if variant.calibration:
        settings["calibration"] = variant.calibration.key[:12]
    settings |= {key: str(params[key]) for key in ("threads", "max_seconds") if params.get(key)}
    if variant.device and variant.device.driver:
        settings["driver"] = variant.device.driver
    if variant.export and (exporter := variant.export.libraries.get("executorch")):
        settings["exporter"] = exporter
    return settings | variant.runtime


def setting_differences(one: Entry, other: Entry) -> dict[str, tuple[str, str]]:
    ours, theirs = settings_of(one), settings_of(other)
    both = {key: (ours.get(key, "unset"), theirs.get(key, "unset")) for key in ours | theirs}
    return {key: values for key, values in both.items() if values[0] != values[1]}


def _spelt(option: Any) -> str:
    if isinstance(option, dict) and "source" in option:
        return f"{option.get('name')} ({sha256(str(option['source']).encode(errors='replace')).hexdigest()[:8]})"
    return str(option)


@cache
def _defaults() -> dict[str, Any]:
    """A result of an earlier release lacks the options that came later."""
    return Variant().model_dump(mode="json")


def _labels(results: Results) -> Counter[tuple[str, str | None, str]]:
    return Counter((clip.sha256, clip.reference, clip.language) for clip in results.clips)
