"""The fastest variant, the frontier of speed, size and errors, and which export to ship."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from reporting.analysis.accuracy import budget_checks, limits_of
from reporting.analysis.deltas import gate_of
from reporting.analysis.entries import Entry, worst
from reporting.analysis.figures import MEMORY, SIZE
from reporting.analysis.overview import Overview
from reporting.measure.stats.intervals import Estimate
from reporting.measure.stats.race import Place, can_compete, place_behind, time_ratio, took_turns
from reporting.measure.stats.speed import Speed
from reporting.results.schema import Check, Outcome


@dataclass(frozen=True)
class Rival:
    entry: Entry
    ratio: Estimate
    """Its time over the leader's."""
    place: Place


@dataclass(frozen=True)
class Ranking:
    """The leader has the lowest median. It wins only if every rival is shown to be slower."""

    leader: Entry
    speed: Speed
    rivals: list[Rival]
    tolerance: float

    def placed(self, place: Place) -> list[Entry]:
        return [rival.entry for rival in self.rivals if rival.place == place]


@dataclass(frozen=True)
class Candidate:
    """An export that could be shipped, and whether it meets the conditions for that."""

    entry: Entry
    checks: list[Check]

    @property
    def outcome(self) -> Outcome:
        return worst(self.checks)

    @property
    def deciding(self) -> Check:
        return next(check for check in self.checks if check.outcome == self.outcome)


def contests(overview: Overview) -> list[list[Entry]]:
    """Each machine's contenders, fastest first, leaving out a machine that only supplied the reference."""
    machines = overview.by_machine
    machines = [entries for entries in machines if not all(entry.is_reference for entry in entries)] or machines
    return [field for entries in machines if overview.weights == "real" and (field := _contenders(entries))]


def rankings(overview: Overview) -> list[Ranking]:
    return [rank(field) for field in contests(overview)]


def rank(field: list[Entry]) -> Ranking:
    (leader, best), *others = ((entry, entry.speed) for entry in field if entry.speed)
    tolerance, rivals = gate_of(leader.results).latency, []
    for entry, speed in others:
        ratio = time_ratio(speed, best, paired=took_turns(entry.variant, leader.variant))
        rivals.append(Rival(entry, ratio, place_behind(ratio, tolerance)))
    return Ranking(leader, best, rivals, tolerance)


def candidates(field: list[Entry]) -> list[Candidate]:
    """The exports of a contest."""
    return [candidate_of(entry) for entry in field if entry.variant.export]


def candidate_of(entry: Entry) -> Candidate:
    """A check of its own that is still open keeps it from being recommended."""
    unsettled = [check for check in entry.checks if check.outcome != "holds"]
    return Candidate(
        entry, [*budget_checks(entry, limits_of(entry.results).budget), *shipping_limits(entry), *unsettled]
    )


def shipping_limits(entry: Entry) -> Iterator[Check]:
    for key, figure in (("max_size_mb", SIZE), ("max_memory_mb", MEMORY)):
        if (limit := entry.results.params.get(key)) is None:
            continue
        if (value := figure.read(entry)) is None:
            yield Check.of(key, "undecided", f"{figure.title} was not measured", "Measure it, or remove the limit.")
        else:
            detail = f"{figure.title} is {figure.show(value)}, and `{key}` is {limit:g}"
            yield Check.of(key, Estimate.exact(value).at_most(limit * 1e6), detail)


def error_rate(entry: Entry) -> float | None:
    """WER, or without human transcripts the disagreement with the reference."""
    if entry.wer is not None:
        return entry.wer
    return 0.0 if entry.is_reference else entry.disagreement


def frontier(field: list[Entry]) -> list[Entry]:
    """Those that no other matches or beats in all of time, size and errors."""
    costs = {
        entry: (entry.speed.time.value, entry.variant.size_bytes or inf, error_rate(entry) or 0.0)
        for entry in field
        if entry.speed
    }
    return [
        entry
        for entry, own in costs.items()
        if not any(other != own and all(a <= b for a, b in zip(other, own, strict=True)) for other in costs.values())
    ]


def _contenders(entries: list[Entry]) -> list[Entry]:
    """Failed no check, on real hardware. First calls compete only if nothing ran warm."""
    timed = [(e, e.speed) for e in entries if e.speed and e.outcome != "fails" and can_compete(e.variant)]
    timed = [(entry, speed) for entry, speed in timed if not speed.cold] or timed
    return [entry for entry, _ in sorted(timed, key=lambda pair: pair[1].time.value)]
