"""Intervals for times whose samples nest in processes, and what an interval says of a limit.

Samples of one process share its memory layout and its neighbours, so the process is the unit of evidence: each
gives one mean of its middle samples, and Student's t spans those. Times are positive and their noise is relative,
hence logarithms.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import exp, log, sqrt
from statistics import fmean, median

import numpy as np

from reporting.results.schema import Outcome

Samples = Mapping[tuple[int, int], float]
"""Seconds, by process and round."""

CONFIDENCE = 0.95
# Every further look is another chance to be wrong. At this level, each end of an interval is wrong about 1 time in 20
# at worst, over all the looks at up to 100 processes, the first included.
CONFIDENCE_OF_LATER_LOOKS = 0.995
ROUNDING = 1e-12
CLOCK_TICK_S = 1e-9
# For normal noise: the standard deviation per median absolute deviation, and a middle mean's error per a mean's.
MAD_TO_DEVIATION = 1.4826
TRIMMING_INEFFICIENCY = 1.1


@dataclass(frozen=True)
class Estimate:
    """A value and its interval, which is absent when the samples cannot support one."""

    value: float
    low: float | None = None
    high: float | None = None
    confidence: float = field(default=CONFIDENCE, compare=False)

    @classmethod
    def exact(cls, value: float) -> "Estimate":
        return cls(value, value, value)

    def __sub__(self, amount: float) -> "Estimate":
        low, high = (None if bound is None else bound - amount for bound in (self.low, self.high))
        return Estimate(self.value - amount, low, high, self.confidence)

    def above(self, value: float) -> bool:
        return self.low is not None and self.low > value + ROUNDING

    def below(self, value: float) -> bool:
        return self.high is not None and self.high < value - ROUNDING

    def excludes(self, value: float) -> bool:
        return self.above(value) or self.below(value)

    def at_most(self, limit: float) -> Outcome:
        """The one rule for a limit: the whole interval has to lie on one side of it."""
        if self.high is not None and self.high <= limit + ROUNDING:
            return "holds"
        return "fails" if self.above(limit) else "undecided"


@lru_cache(maxsize=4096)
def t_quantile(freedom: float, confidence: float = CONFIDENCE) -> float:
    """Bundles have no scipy. With t = √ν·tan θ, Student's density is cos θ to the power ν − 1."""
    freedom = min(max(freedom, 1), 5000)
    angles = np.linspace(0, np.pi / 2, 4001)
    areas = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return sqrt(freedom) * float(np.tan(np.interp(confidence, areas / areas[-1], angles[1:])))


def process_count(samples: Samples) -> int:
    return len({process for process, _ in samples})


def robust_deviation(values: list[float]) -> float:
    centre = median(values)
    return MAD_TO_DEVIATION * median(abs(value - centre) for value in values)


def median_estimate(samples: Samples) -> Estimate:
    """The median of all samples, with an interval if there are at least two processes."""
    return _estimate(median(samples.values()), [_logarithms(samples)], CONFIDENCE)


def ratio_estimate(top: Samples, bottom: Samples, *, paired: bool, confidence: float = CONFIDENCE) -> Estimate:
    """The ratio of the two medians. Pairing, for samples that took turns, cancels the drift that both felt."""
    above, below = _logarithms(top), _logarithms(bottom)
    value = max(median(top.values()), CLOCK_TICK_S) / max(median(bottom.values()), CLOCK_TICK_S)
    if paired and (shared := [turn for turn in above if turn in below]):
        return _estimate(value, [{turn: above[turn] - below[turn] for turn in shared}], confidence)
    return _estimate(value, [above, {turn: -each for turn, each in below.items()}], confidence)


def _logarithms(samples: Samples) -> Samples:
    return {turn: log(max(seconds, CLOCK_TICK_S)) for turn, seconds in samples.items()}


def _centre_and_scatter(values: list[float]) -> tuple[float, float]:
    cut = (len(values) + 1) // 4
    centre = fmean(sorted(values)[cut : len(values) - cut])
    return centre, fmean(abs(value - centre) for value in values)


def _over_processes(samples: Samples) -> tuple[float, float, float]:
    """A mean, its variance and their degrees of freedom.

    Each process gives the mean of its middle half, which a stall or two does not move. It counts for more if it has
    more samples, and for less if they scatter more than is usual, as they do while something else is running.
    """
    by_process = defaultdict(list)
    for (process, _), value in samples.items():
        by_process[process].append(value)
    centres, scatters = zip(*map(_centre_and_scatter, by_process.values()), strict=True)
    usual = median(scatters) + ROUNDING
    shares = [
        len(values) / max(scatter, usual) ** 2 for values, scatter in zip(by_process.values(), scatters, strict=True)
    ]
    parts = [(share / sum(shares), centre) for share, centre in zip(shares, centres, strict=True)]
    mean = sum(weight * centre for weight, centre in parts)
    variance = sum((weight * (centre - mean)) ** 2 / (1 - weight) for weight, centre in parts)
    return mean, variance, max(1, 1 / sum(weight**2 for weight, _ in parts) - 1)


def _estimate(value: float, terms: list[Samples], confidence: float) -> Estimate:
    """Around the exponential of a sum of independent terms, and widened to hold `value`, which is what gets printed."""
    if min(map(process_count, terms)) < 2:
        return Estimate(value)
    summaries = [_over_processes(term) for term in terms]
    centre, between = sum(summary[0] for summary in summaries), [summary[1:] for summary in summaries]
    # A few processes can agree by luck, so the scatter of the samples themselves sets a floor.
    within = [
        ((TRIMMING_INEFFICIENCY * robust_deviation(list(term.values()))) ** 2 / len(term), len(term) - 1)
        for term in terms
    ]
    margin = min(max(_welch_margin(between, confidence), _welch_margin(within, confidence)), -log(CLOCK_TICK_S))
    return Estimate(value, min(exp(centre - margin), value), max(exp(centre + margin), value), confidence)


def _welch_margin(variances: Sequence[tuple[float, float]], confidence: float) -> float:
    total = sum(part for part, _ in variances)
    if total == 0:
        return 0.0
    freedom = 1 / sum((part / total) ** 2 / part_freedom for part, part_freedom in variances)
    return t_quantile(round(freedom, 1), confidence) * sqrt(total)
