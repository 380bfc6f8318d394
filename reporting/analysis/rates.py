"""An error rate with its interval, which stays valid when a run looks at it again and again.

Errors are rare and come in bursts, so a count gets Fay and Feuer's gamma interval, with the variance that the clips
show. Errors added and errors removed are joined as in Zou and Donner's method for a difference.
"""

from dataclasses import dataclass
from functools import cached_property
from math import hypot
from typing import Literal

from scipy.special import gammaincinv

from reporting.measure.stats.intervals import Estimate
from reporting.results.schema import Outcome

Rule = Literal["count", "floor", "interval"]
"""What decided a limit: the count of words, the floor that lets a few words off, or the interval."""

# The chance that each end is wrong. Looks before the last take so little (Haybittle and Peto's boundary) that the
# upper end is wrong about 1 time in 20 over all of them.
RISK_BELOW, RISK_ABOVE, RISK_ABOVE_EARLY = 0.01, 0.04, 0.001
# Speech in which no word changed may have missed a few bursts of errors by luck.
UNSEEN_ERRORS = 7
MOST_WORDS = 10**7


@dataclass(frozen=True)
class Rate:
    clips: list[tuple[int, int]]
    """Each one's errors, or for a rise its extra errors, and its words."""
    can_fall: bool = False
    """It is a rise over something that makes errors too."""
    is_early: bool = False
    """The run had more speech, and stopped before it."""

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
        net, risk = scale * self.errors, RISK_ABOVE_EARLY if self.is_early else RISK_ABOVE

        def margin(counts: list[int], side: int, chance: float, upwards: bool) -> float:
            total = sum(counts)
            squares = sum(count**2 for count in counts) - max(0, side * self.errors) ** 2 / len(self.clips)
            # Upwards, the next burst is allowed for as well.
            burst = (total / len(counts) if counts else 1) if upwards else 0
            mean, variance = scale * total + burst, scale * max(squares, total) + burst**2
            if not mean:
                return 0.0
            bound = float(gammaincinv(mean**2 / variance, 1 - chance if upwards else chance)) * variance / mean
            return abs(bound - scale * total)

        high = net + hypot(margin(added, 1, risk, True), margin(removed, -1, risk, False))
        low = net - hypot(margin(added, 1, RISK_BELOW, False), margin(removed, -1, RISK_BELOW, self.can_fall))
        words = scale * self.words
        return Estimate(self.value, low / words, max(high, min(net, 0) + UNSEEN_ERRORS) / words)
