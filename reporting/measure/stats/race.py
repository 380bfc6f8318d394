"""Two speeds against each other. The scheduler samples until these answers are in, and the report gives them."""

from typing import Literal

from reporting.measure.stats.intervals import CONFIDENCE, CONFIDENCE_OF_LATER_LOOKS, Estimate, ratio_estimate
from reporting.measure.stats.speed import Speed
from reporting.results.schema import VariantResult

Place = Literal["slower", "tied", "undecided"]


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
