"""What keeps two runs from being compared or merged, and the settings in which two variants differ."""

from collections import Counter
from functools import cache
from hashlib import sha256
from typing import Any

from reporting.analysis.entries import Entry
from reporting.analysis.findings import Incomparable
from reporting.config.variant import Variant
from reporting.measure.stats.speed import table_clip
from reporting.results.schema import Model, Results

# These say how a variant is judged, or where its files lie. What those files are is in `runtime` and `export`.
_NOT_SETTINGS = {"name", "base", "optional", "if_available", "experiment"}
_NOT_SETTINGS |= {"model", "program", "export_python", "executorch", "runtime"}


def audio_difference(one: Results, other: Results) -> Incomparable | None:
    """A run that stopped before it had read its audio differs from none."""
    if not one.clips or not other.clips:
        return None
    ours, theirs = (Counter(clip.sha256 for clip in run.clips) for run in (one, other))
    timed, other_timed = table_clip(one), table_clip(other)
    if ours != theirs:
        return Incomparable("undecided", "audio", (ours.total(), theirs.total(), (ours & theirs).total()))
    if _labels(one) != _labels(other):
        return Incomparable("undecided", "transcripts")
    if timed and other_timed and timed.sha256 != other_timed.sha256:
        return Incomparable("undecided", "timed clip", (timed.id, other_timed.id))
    return None


def weights_difference(one: Model | None, other: Model | None) -> Incomparable | None:
    differ = one and other and one.fingerprint != other.fingerprint
    return Incomparable("undecided", "weights", (one, other)) if differ else None


def settings_of(entry: Entry) -> dict[str, str]:
    """Everything besides the hardware that can change a variant's figures: its options, runtime and exporter."""
    variant = entry.variant
    settings = {key: _spelt(each) for key, each in (_defaults() | variant.options).items() if key not in _NOT_SETTINGS}
    if variant.calibration:
        settings["calibration"] = variant.calibration.key[:12]
    settings |= {key: str(value) for key in ("threads", "max_seconds") if (value := getattr(entry.settings, key))}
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
    """An option that results do not spell out has its default."""
    return Variant().model_dump(mode="json")


def _labels(results: Results) -> Counter[tuple[str, str | None, str]]:
    return Counter((clip.sha256, clip.reference, clip.language) for clip in results.clips)
