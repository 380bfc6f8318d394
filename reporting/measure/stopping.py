"""Which variants need more samples: those in a `base` gate, or in the contest, that is still undecided."""

from collections.abc import Collection, Iterator, Sequence

from reporting.backends.contract.variant import options_of
from reporting.measure.stats.race import can_compete, place_behind, time_ratio
from reporting.measure.stats.speed import Speed
from reporting.results.schema import VariantResult

MOST_PROCESSES = 100
FEWEST_ROUNDS, MOST_ROUNDS = 4, 100
TIMING_PER_START_UP = 1.5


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
