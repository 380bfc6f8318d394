"""Intervals for times whose samples nest in processes.

Samples of one process share its memory layout and its neighbours, so the process is the unit of evidence: each
gives one median, and Student's t spans those. Times are positive and their noise is relative, hence logarithms.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from math import exp, log, sqrt
from statistics import fmean, median, variance

from scipy.special import stdtrit

Samples = Mapping[tuple[int, int], float]
"""Seconds, by process and round."""

CLOCK_TICK_S = 1e-9
# For normal noise: the standard deviation per median absolute deviation, and a median's error per a mean's.
MAD_TO_DEVIATION = 1.4826
MEDIAN_INEFFICIENCY = 1.2533


@dataclass(frozen=True)
class Estimate:
    """A value and its interval, which is absent when the samples cannot support one."""

    value: float
    low: float | None = None
    high: float | None = None

    def excludes(self, value: float) -> bool:
        return self.low is not None and self.high is not None and not self.low <= value <= self.high

    def overlaps(self, other: "Estimate") -> bool:
        if self.low is None or self.high is None or other.low is None or other.high is None:
            return True
        return self.low <= other.high and other.low <= self.high


def t_quantile(freedom: float, confidence: float = 0.95) -> float:
    return float(stdtrit(freedom, (1 + confidence) / 2))


def process_count(samples: Samples) -> int:
    return len({process for process, _ in samples})


def robust_deviation(values: list[float]) -> float:
    centre = median(values)
    return MAD_TO_DEVIATION * median(abs(value - centre) for value in values)


def median_estimate(samples: Samples) -> Estimate:
    """The median of all samples, with a 95% interval if there are at least two processes."""
    value = median(samples.values())
    estimate = _estimate([_logarithms(samples)], 0.95)
    if estimate.low is None or estimate.high is None:
        return Estimate(value)
    return Estimate(value, min(estimate.low, value), max(estimate.high, value))


def ratio_estimate(top: Samples, bottom: Samples, *, paired: bool, confidence: float = 0.95) -> Estimate:
    """`top` over `bottom`. Pairing, for samples that took turns, cancels the drift that both felt."""
    above, below = _logarithms(top), _logarithms(bottom)
    if paired and above.keys() == below.keys():
        return _estimate([{turn: above[turn] - below[turn] for turn in above}], confidence)
    return _estimate([above, {turn: -value for turn, value in below.items()}], confidence)


def _logarithms(samples: Samples) -> Samples:
    return {turn: log(max(seconds, CLOCK_TICK_S)) for turn, seconds in samples.items()}


def _process_medians(samples: Samples) -> list[float]:
    by_process = defaultdict(list)
    for (process, _), value in samples.items():
        by_process[process].append(value)
    return [median(values) for values in by_process.values()]


def _estimate(terms: list[Samples], confidence: float) -> Estimate:
    """The exponential of a sum of independent terms."""
    medians = [_process_medians(term) for term in terms]
    centre = sum(map(fmean, medians))
    if min(map(len, medians)) < 2:
        return Estimate(exp(centre))
    between = [(variance(values) / len(values), len(values) - 1) for values in medians]
    # A few processes can agree by luck, so the scatter of the samples themselves sets a floor.
    within = [
        ((MEDIAN_INEFFICIENCY * robust_deviation(list(term.values()))) ** 2 / len(term), len(term) - 1)
        for term in terms
    ]
    margin = max(_welch_margin(between, confidence), _welch_margin(within, confidence))
    return Estimate(exp(centre), exp(centre - margin), exp(centre + margin))


def _welch_margin(variances: list[tuple[float, int]], confidence: float) -> float:
    total = sum(part for part, _ in variances)
    if total == 0:
        return 0.0
    freedom = 1 / sum((part / total) ** 2 / part_freedom for part, part_freedom in variances)
    return t_quantile(freedom, confidence) * sqrt(total)
