"""Many runs as series over time, with the changes between neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from reporting.analysis.comparability import hardware_of
from reporting.analysis.deltas import Delta, deltas, gate_of
from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.analysis.wording import count
from reporting.stats.speed import table_clip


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
    entry: Entry
    changes: list[Delta] = field(default_factory=list)


def points_of(run: str, overview: Overview) -> Iterator[tuple[Setting, str, Point]]:
    results = overview.results
    clip, model = table_clip(results), results.model
    if clip is None or model is None:
        return
    inputs = f"{model.name} ({model.fingerprint[:8]}), {count(len(results.clips), 'clip')}, timed on {clip.id}"
    audio = hash(frozenset((each.sha256, each.reference, each.language) for each in results.clips))
    identity = model.fingerprint, clip.sha256, audio
    for entry, speed in overview.timed:
        setting = Setting(hardware_of(entry), inputs, overview.stand_in, identity)
        point = Point(run, results.started, entry.outcome == "fails", entry)
        yield setting, entry.variant.name + " (cold)" * speed.cold, point


def mark_changes(series: list[Point]) -> None:
    """Sorts by time, and gates each point against the one before."""
    series.sort(key=lambda point: (point.started, point.run))
    for before, after in pairwise(series):
        found = deltas(before.entry, after.entry, gate_of(after.entry.results), paired=False)
        after.changes = [delta for delta in found if delta.movement in ("regressed", "improved")]
