"""An error rate with its interval, which stays valid when a run looks at it again and again.

Errors are rare and come in bursts, so a count gets Fay and Feuer's gamma interval, with the variance that the clips
show. Errors added and errors removed are joined as in Zou and Donner's method for a difference.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from math import hypot, inf, sqrt
from typing import Literal

from scipy.special import gammaincinv

from reporting.measure.stats.intervals import Estimate, t_quantile
from reporting.results.schema import Divergence, Outcome

Rule = Literal["count", "floor", "interval"]
"""What decided a limit: the count of words, the floor that lets a few words off, or the interval."""

# The chance that each end is wrong. The upper end takes less than 1 in 20, which leaves room for bursts longer than
# the clips have shown, for the looks before the last, and for a second run on more of the same speech.
RISK_BELOW, RISK_ABOVE = 0.01, 0.015
# The pick is whichever export is proven, so several exports share this (Bonferroni).
RISK_OF_THE_PICK = 0.04
# A look that could stop a run early takes this share of that risk (Haybittle and Peto's boundary).
INTERIM_SHARE = 0.01
# Speech in which few words changed may have missed a few bursts of errors by luck.
UNSEEN_ERRORS, LEAST_BURST = 7, 1.5
MOST_WORDS = 10**7


@dataclass(frozen=True)
class Rate:
    clips: list[tuple[int, int]]
    """Each one's errors, or for a rise its extra errors, and its words."""
    can_fall: bool = False
    """It is a rise over something that makes errors too."""
    is_early: bool = False
    """The run had more speech, and stopped before it."""
    risk: float = RISK_ABOVE
    most: float = inf
    """1 for a share of clips. A rate of words has no bound, since words can be inserted."""

    @cached_property
    def errors(self) -> int:
        return sum(errors for errors, _ in self.clips)

    @cached_property
    def words(self) -> int:
        return sum(words for _, words in self.clips)

    @property
    def value(self) -> float:
        return self.errors / self.words

    @cached_property
    def estimate(self) -> Estimate:
        return self._with(1) if len(self.clips) > 1 else Estimate(self.value)

    def by_count(self, limit: float, floor_words: int) -> tuple[Outcome, Rule]:
        """A test for breakage, which asks for no proof."""
        if self.value <= limit:
            return "holds", "count"
        if self.errors <= floor_words:
            return "holds", "floor"
        # A run that looks again and again would sooner or later catch a sound export in a bad patch.
        return (self.estimate.at_most(limit), "interval") if self.is_early else ("fails", "count")

    def words_to_settle(self, limit: float) -> int | None:
        """How many more it takes, if they are like these. None if it lies too near the limit."""
        scale = 1.1
        while self._with(scale).at_most(limit) == "undecided":
            scale *= 1.1
            if scale * self.words > MOST_WORDS:
                return None
        return round((scale - 1) * self.words)

    def _with(self, scale: float) -> Estimate:
        """The interval from `scale` times as much speech."""
        added, removed = ([sign * errors for errors, _ in self.clips if sign * errors > 0] for sign in (1, -1))
        net, risk = scale * self.errors, self.risk

        def margin(counts: list[int], side: int, chance: float, upwards: bool) -> float:
            total = sum(counts)
            squares = sum(count**2 for count in counts) - max(0, side * self.errors) ** 2 / len(self.clips)
            # Upwards, one more burst is allowed for, as long as the longest so far.
            burst = max([*counts, LEAST_BURST]) if upwards else 0
            mean, variance = scale * total + burst, scale * max(squares, total) + burst**2
            if not mean:
                return 0.0
            bound = float(gammaincinv(mean**2 / variance, 1 - chance if upwards else chance)) * variance / mean
            return abs(bound - scale * total)

        high = net + hypot(margin(added, 1, risk, True), margin(removed, -1, risk, False))
        low = net - hypot(margin(added, 1, RISK_BELOW, False), margin(removed, -1, RISK_BELOW, self.can_fall))
        words = scale * self.words
        # Errors that it happened to remove do not show that it adds none elsewhere.
        high = max(high, UNSEEN_ERRORS) if added else UNSEEN_ERRORS
        return Estimate(self.value, max(low / words, -self.most), min(high / words, self.most), 1 - RISK_BELOW - risk)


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
