"""The fastest variant, and the frontier of speed, size and errors."""

from dataclasses import dataclass
from math import inf

from reporting.analysis.entries import Entry
from reporting.analysis.groups import split_by
from reporting.analysis.overview import Overview
from reporting.measure.stats.intervals import Estimate
from reporting.measure.stats.race import Place, can_compete, place_behind, time_ratio, took_turns
from reporting.measure.stats.speed import Speed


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

    @property
    def busy(self) -> bool:
        """Then there is no winner: two runtimes do not suffer alike from a busy CPU."""
        return self.leader.busy or any(rival.entry.busy for rival in self.rivals)

    @property
    def led_every_round(self) -> bool:
        others = [rival.entry.speed.samples for rival in self.rivals if rival.entry.speed]
        return all(time < each[turn] for turn, time in self.speed.samples.items() for each in others if turn in each)

    def placed(self, place: Place) -> list[Entry]:
        return [rival.entry for rival in self.rivals if rival.place == place]


def contenders(overview: Overview) -> list[list[Entry]]:
    """For each machine: the variants that failed no check on real hardware, fastest first, and first calls last."""
    if overview.weights != "real" or overview.results.failure:
        return []
    machines = split_by(overview.entries, lambda entry: entry.variant.machine)
    # A machine that only supplied the reference has no contest.
    machines = [entries for entries in machines if not all(entry.is_reference for entry in entries)] or machines
    times = {e: (s.cold, s.time.value) for e, s in overview.timed if e.outcome != "fails" and can_compete(e.variant)}
    fields = (sorted((entry for entry in entries if entry in times), key=times.__getitem__) for entries in machines)
    return list(filter(None, fields))


def contests(overview: Overview) -> list[list[Entry]]:
    """The contenders whose times compare: first calls race only if nothing ran warm."""
    return [[e for e in field if e.speed and not e.speed.cold] or field for field in contenders(overview)]


def rank(field: list[Entry]) -> Ranking:
    (leader, best), *others = ((entry, entry.speed) for entry in field if entry.speed)
    tolerance, rivals = leader.settings.gate.latency, []
    for entry, speed in others:
        ratio = time_ratio(speed, best, paired=took_turns(entry.variant, leader.variant))
        place = "undecided" if entry.busy or leader.busy else place_behind(ratio, tolerance)
        rivals.append(Rival(entry, ratio, place))
    return Ranking(leader, best, rivals, tolerance)


def error_rate(entry: Entry) -> float | None:
    """WER, or without human transcripts the disagreement with the reference."""
    if entry.wer is not None:
        return entry.wer
    return 0.0 if entry.is_reference else entry.disagreement


def _loss(entry: Entry) -> float | None:
    rate = entry.loss_in(entry.recorded)
    return rate.value if rate else None


def frontier(field: list[Entry]) -> list[Entry]:
    """Those that no other matches or beats in all of time, size and errors."""
    # Variants that stopped at different clips compare only by what each adds to the reference's errors there.
    errors = _loss if any(entry.stopped_early for entry in field) else error_rate
    costs = {
        entry: (entry.speed.time.value, entry.variant.size_bytes or inf, errors(entry) or 0.0)
        for entry in field
        if entry.speed
    }
    return [
        entry
        for entry, own in costs.items()
        if not any(other != own and all(a <= b for a, b in zip(other, own, strict=True)) for other in costs.values())
    ]
