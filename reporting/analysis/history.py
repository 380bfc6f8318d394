"""Many runs as series over time, with the changes between neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from reporting.analysis.accuracy import limits_of
from reporting.analysis.comparability import hardware_of
from reporting.analysis.gate import Delta, Metrics, deltas, gate_of, metrics_of
from reporting.analysis.overview import STAND_INS
from reporting.analysis.timing import table_clip, weights_of
from reporting.analysis.wording import count
from reporting.params import Gate
from reporting.results import Results


@dataclass(frozen=True)
class Setting:
    """Runs share a series only if all of this is the same."""

    hardware: str
    inputs: str
    stand_in: str
    identity: tuple[object, ...]


@dataclass
class Point:
    run: str
    started: str
    failed: bool
    metrics: Metrics
    gate: Gate
    floor_words: int
    changes: list[Delta] = field(default_factory=list)


def points_of(run: str, results: Results) -> Iterator[tuple[Setting, str, Point]]:
    clip, model = table_clip(results), results.model
    if clip is None or model is None:
        return
    inputs = f"{model.name} ({model.fingerprint[:8]}), {count(len(results.clips), 'clip')}, timed on {clip.id}"
    audio = hash(frozenset((each.sha256, each.reference, each.language) for each in results.clips))
    identity = model.fingerprint, clip.sha256, audio
    gate, floor_words = gate_of(results), limits_of(results).floor_words
    for variant in results.variants:
        metrics = metrics_of(results, variant)
        if metrics.speed:
            setting = Setting(hardware_of(results, variant), inputs, STAND_INS.get(weights_of(results), ""), identity)
            point = Point(run, results.started, variant.status == "failed", metrics, gate, floor_words)
            yield setting, variant.name + " (cold)" * metrics.speed.cold, point


def mark_changes(series: list[Point]) -> None:
    """Sorts by time, and gates each point against the one before."""
    series.sort(key=lambda point: (point.started, point.run))
    for before, after in pairwise(series):
        found = deltas(before.metrics, after.metrics, after.gate, after.floor_words, paired=False)
        after.changes = [delta for delta in found if delta.outcome in ("regressed", "improved")]
