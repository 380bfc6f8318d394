"""Which variants need more samples: those in a `base` gate, or in the contest, that is still undecided."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reporting.measure.stats.race import can_compete, place_behind, time_ratio
from reporting.measure.stats.speed import Speed, speed_of, weights_of
from reporting.results.schema import Results, VariantResult

MOST_PROCESSES = 100
FEWEST_ROUNDS, MOST_ROUNDS = 4, 100
TIMING_PER_START_UP = 1.5


@dataclass(frozen=True)
class StoppingRule:
    seconds: float
    tolerance: float
    contest: bool

    @classmethod
    def of(cls, results: Results) -> "StoppingRule":
        params = results.params
        contest = bool(params.get("contest")) and weights_of(results) == "real"
        return cls(params.get("sampling_seconds", 0), params.get("gate", {}).get("latency", 0), contest)

    def undecided(self, results: Results, variants: Sequence[VariantResult]) -> dict[str, Speed]:
        """By name."""
        speeds = {variant.name: speed for variant in variants if (speed := speed_of(results, variant))}
        timed = [variant for variant in variants if variant.name in speeds]
        pairs: list[tuple[str, str]] = []
        # Times compare only on one machine, and first calls only with first calls.
        for alike in {(variant.machine, speeds[variant.name].cold) for variant in timed}:
            field = [variant for variant in timed if (variant.machine, speeds[variant.name].cold) == alike]
            pairs += [*self._open_gates(field, speeds), *self._open_races(field, speeds)]
        return {name: speeds[name] for pair in pairs for name in pair}

    def _open_gates(self, field: list[VariantResult], speeds: dict[str, Speed]) -> Iterator[tuple[str, str]]:
        for variant in field:
            for base in (other for other in field if other.name == variant.options.get("base")):
                rise = time_ratio(speeds[variant.name], speeds[base.name], paired=True) - 1
                if rise.at_most(self.tolerance) == "undecided":
                    yield variant.name, base.name

    def _open_races(self, field: list[VariantResult], speeds: dict[str, Speed]) -> Iterator[tuple[str, str]]:
        names = sorted((each.name for each in field if can_compete(each)), key=lambda name: speeds[name].time.value)
        for name in names[1:] if self.contest else ():
            if place_behind(time_ratio(speeds[name], speeds[names[0]], paired=True), self.tolerance) == "undecided":
                yield name, names[0]


def rounds_for(start_up_s: float, round_s: float) -> int:
    """Enough rounds for a fresh process to be worth its start. An even count lets each of a pair go first as often."""
    return min(max(2 * round(TIMING_PER_START_UP * start_up_s / round_s / 2), FEWEST_ROUNDS), MOST_ROUNDS)
