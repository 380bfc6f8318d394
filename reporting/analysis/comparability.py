"""What keeps two runs from being compared or merged."""

from collections import Counter
from collections.abc import Iterator

from reporting.analysis.overview import machine_of
from reporting.analysis.timing import table_clip
from reporting.analysis.wording import count
from reporting.results import Model, Results, VariantResult


def input_differences(one: Results, other: Results) -> Iterator[str]:
    """Of weights and audio. A run that stopped before it had them differs from none."""
    if one.model and other.model and one.model.fingerprint != other.model.fingerprint:
        yield f"The weights differ: {_describe(one.model)} against {_describe(other.model)}."
    if not one.clips or not other.clips:
        return
    ours, theirs = (Counter(clip.sha256 for clip in run.clips) for run in (one, other))
    timed, other_timed = table_clip(one), table_clip(other)
    if ours != theirs:
        sizes = f"{count(len(one.clips), 'clip')} against {len(other.clips):,}"
        yield f"The audio differs: {sizes}, with {(ours & theirs).total():,} in common."
    elif _labels(one) != _labels(other):
        yield "The audio's reference transcripts or languages differ."
    elif timed and other_timed and timed.sha256 != other_timed.sha256:
        yield f"The timed audio differs: clip {timed.id} against {other_timed.id}."


def hardware_of(results: Results, variant: VariantResult) -> str:
    """The device and its host, in words. Two variants' times compare only if this is the same."""
    device, machine = variant.device, machine_of(results, variant)
    parts = [f"{device.name} (software)" if device.kind == "software" else device.name] if device else []
    if machine:
        host = f"{machine.cpu}, {count(machine.cores, 'core')}"
        parts = [host] if parts == [machine.cpu] else [*parts, host]
    return " with ".join(parts) or "an unknown device"


def _describe(model: Model) -> str:
    return f"{model.name} ({model.fingerprint[:12]})"


def _labels(results: Results) -> Counter[tuple[str, str | None, str]]:
    return Counter((clip.sha256, clip.reference, clip.language) for clip in results.clips)
