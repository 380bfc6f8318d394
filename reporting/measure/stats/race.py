"""Two speeds against each other, and which variants need more samples for that. The report gives the same answers."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from reporting.backends.contract.variant import options_of
from reporting.measure.stats.intervals import CONFIDENCE, CONFIDENCE_OF_LATER_LOOKS, Estimate, ratio_estimate
from reporting.measure.stats.speed import Speed
from reporting.results.schema import VariantResult

Place = Literal["slower", "tied", "undecided"]
MOST_PROCESSES = 100
FEWEST_ROUNDS, MOST_ROUNDS = 4, 100
TIMING_PER_START_UP = 1.5


def took_turns(one: VariantResult, other: VariantResult) -> bool:
    return (one.run, one.machine) == (other.run, other.machine)


def time_ratio(top: Speed, bottom: Speed, *, paired: bool) -> Estimate:
    if top.timings == bottom.timings:
        return Estimate.exact(1.0)  # A run against itself has no noise to allow for.
    # Further samples of only one side find no partner, so they give a paired ratio no further look.
    looked_again = (all if paired else any)([top.prolonged, bottom.prolonged])
    confidence = CONFIDENCE_OF_LATER_LOOKS if looked_again else CONFIDENCE
    return ratio_estimate(top.samples, bottom.samples, paired=paired, confidence=confidence)


def place_behind(ratio: Estimate, tolerance: float) -> Place:
    """`ratio` is a variant's time over the leader's. A tie is shown, like a lead: both lie within `tolerance`."""
    if ratio.above(1):
        return "slower"
    close = ratio.at_most(1 + tolerance) == "holds" and ratio.above(1 / (1 + tolerance))
    return "tied" if close else "undecided"


def can_compete(variant: VariantResult) -> bool:
    """A software renderer's times, and a simulation's, are not those of what would ship."""
    return not variant.simulated and not (variant.device and variant.device.kind == "software")


def undecided(
    variants: Sequence[VariantResult], speeds: dict[str, Speed], contenders: Collection[str], tolerance: float
) -> set[str]:
    """By name. `contenders` are those of which the fastest has to be known."""
    timed = [variant for variant in variants if variant.name in speeds]
    pairs: list[tuple[str, str]] = []
    # Times compare only on one machine, and first calls only with first calls.
    for alike in {(variant.machine, speeds[variant.name].cold) for variant in timed}:
        field = [variant for variant in timed if (variant.machine, speeds[variant.name].cold) == alike]
        racing = [variant.name for variant in field if variant.name in contenders and can_compete(variant)]
        pairs += [*_open_gates(field, speeds, tolerance), *_open_races(racing, speeds, tolerance)]
    return {name for pair in pairs for name in pair}


def _open_gates(field: list[VariantResult], speeds: dict[str, Speed], tolerance: float) -> Iterator[tuple[str, str]]:
    for variant in field:
        if (base := options_of(variant).base) and any(other.name == base for other in field):
            rise = time_ratio(speeds[variant.name], speeds[base], paired=True) - 1
            if rise.at_most(tolerance) == "undecided":
                yield variant.name, base


def _open_races(names: list[str], speeds: dict[str, Speed], tolerance: float) -> Iterator[tuple[str, str]]:
    """Samples from a busy CPU cannot settle a race, however many they are."""
    names = sorted((name for name in names if not speeds[name].busy), key=lambda name: speeds[name].time.value)
    for name in names[1:]:
        if place_behind(time_ratio(speeds[name], speeds[names[0]], paired=True), tolerance) == "undecided":
            yield name, names[0]


def rounds_for(start_up_s: float, round_s: float) -> int:
    """Enough rounds for a fresh process to be worth its start. An even count lets each of a pair go first as often."""
    return min(max(2 * round(TIMING_PER_START_UP * start_up_s / round_s / 2), FEWEST_ROUNDS), MOST_ROUNDS)
