"""A variant's divergence from the reference, pooled over clips."""

from collections.abc import Collection
from dataclasses import dataclass
from math import sqrt

from reporting.measure.stats.intervals import Estimate, t_quantile
from reporting.results.schema import Divergence


@dataclass(frozen=True)
class Pooled:
    steps: int
    kl: Estimate
    """Nats a step. The clip is the unit of evidence."""
    top_differs: float


def pooled(clips: Collection[Divergence]) -> Pooled | None:
    if not (steps := sum(clip.steps for clip in clips)):
        return None
    mean = sum(clip.kl for clip in clips) / steps
    kl = Estimate(mean)
    if (freedom := len(clips) - 1) > 0:
        squares = sum((clip.kl - mean * clip.steps) ** 2 for clip in clips)
        margin = t_quantile(freedom) * sqrt(squares * len(clips) / freedom) / steps
        kl = Estimate(mean, max(0.0, mean - margin), mean + margin)
    return Pooled(steps, kl, sum(clip.top_differs for clip in clips) / steps)
