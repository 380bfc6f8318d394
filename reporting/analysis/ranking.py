"""The winner, the frontier of speed, size and WER, and the recommendation within an accuracy budget."""

from dataclasses import dataclass
from math import inf

from reporting.analysis.accuracy import limits_of
from reporting.analysis.gate import ROUNDING
from reporting.analysis.intervals import Estimate
from reporting.analysis.overview import Entry, Overview


@dataclass(frozen=True)
class Ranking:
    fastest: Entry
    time: Estimate
    tied: list[Entry]
    """Those whose intervals overlap the fastest one's."""
    contenders: int


def contenders(overview: Overview, entries: list[Entry]) -> list[Entry]:
    """Passed every check, on real weights and real hardware. First calls compete only if nothing ran warm."""
    if overview.weights != "real":
        return []
    eligible = [entry for entry in entries if entry.variant.status == "ok" and entry.speed and not entry.software]
    return [entry for entry in eligible if entry.speed and not entry.speed.cold] or eligible


def rank(entries: list[Entry]) -> Ranking | None:
    timed = sorted(((entry, entry.speed.time) for entry in entries if entry.speed), key=lambda pair: pair[1].value)
    if not timed:
        return None
    fastest, best = timed[0]
    return Ranking(fastest, best, [entry for entry, time in timed[1:] if time.overlaps(best)], len(timed))


def contests(overview: Overview) -> list[list[Entry]]:
    """The contenders of each machine, leaving out a machine that only supplied the reference."""
    machines = overview.by_machine
    machines = [entries for entries in machines if entries != [overview.reference]] or machines
    return [field for entries in machines if (field := contenders(overview, entries))]


def winners(overview: Overview) -> list[Ranking]:
    return [ranking for field in contests(overview) if (ranking := rank(field))]


def error_rate(overview: Overview, entry: Entry) -> float | None:
    """WER, or without labels the disagreement with the reference."""
    if entry.variant.wer is not None:
        return entry.variant.wer
    if entry is overview.reference:
        return 0.0
    return entry.agreement.total.rate if entry.agreement else None


def frontier(overview: Overview, field: list[Entry]) -> list[Entry]:
    """Those that no other matches or beats in all of time, size and errors."""
    costs = {
        entry: (entry.speed.time.value, entry.metrics.size or inf, error_rate(overview, entry) or 0.0)
        for entry in field
        if entry.speed
    }
    return [
        entry
        for entry, own in costs.items()
        if not any(other != own and all(a <= b for a, b in zip(other, own, strict=True)) for other in costs.values())
    ]


def within_budget(overview: Overview, field: list[Entry]) -> list[Entry]:
    """Those within `accuracy.budget` of the reference, or without one, of the most accurate contender."""
    rates = {entry: rate for entry in field if (rate := error_rate(overview, entry)) is not None}
    anchor = error_rate(overview, overview.reference) if overview.reference else min(rates.values(), default=None)
    budget = limits_of(overview.results).budget
    return [entry for entry, rate in rates.items() if anchor is not None and rate - anchor <= budget + ROUNDING]
