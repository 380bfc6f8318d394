"""Error rates with their intervals, for a whole corpus and for each of its languages and sets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor, log10, sqrt

from reporting.analysis.entries import Entry
from reporting.analysis.wer import Score
from reporting.analysis.wording import count, interval
from reporting.measure.stats.intervals import Estimate, t_quantile
from reporting.results.schema import Check, Clip

# An event that was never seen in n words may still have a rate of 3/n.
RULE_OF_THREE = 3
MOST_WORDS = 10**7


@dataclass(frozen=True)
class Group:
    """`kind` is `language` or `set`, and empty for the whole corpus."""

    kind: str
    name: str
    clips: Sequence[Clip]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}" if self.kind else "all clips"

    def qualify(self, name: str) -> str:
        return f"{name} in {self}" if self.kind else name


def groups_of(clips: Sequence[Clip]) -> list[Group]:
    """The whole, then each language and each set if there are several."""
    groups = [Group("", "", clips)]
    for kind in ("language", "set"):
        members: dict[str, list[Clip]] = {}
        for clip in clips:
            members.setdefault(getattr(clip, kind), []).append(clip)
        groups += [Group(kind, name, each) for name, each in members.items() if len(members) > 1]
    return groups


@dataclass(frozen=True)
class Rate:
    """A ratio estimator, with the clip as the unit of evidence."""

    clips: list[tuple[int, int]]
    """Each one's errors, or for a rise its extra errors, and its words."""
    is_rise: bool = False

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
        if len(self.clips) < 2:
            return Estimate(self.value)
        low, high = self.value - self._margin(1), self.value + self._margin(1)
        return Estimate(self.value, low if self.is_rise else max(low, 0.0), high)

    def what_would_settle(self, limit: float) -> str:
        """If further speech is like this speech."""
        if len(self.clips) < 2:
            return "One clip gives no interval: add more clips."
        scale = 1.1
        while self._margin(scale) > abs(limit - self.value):
            scale *= 1.1
            if scale * self.words > MOST_WORDS:
                return "It lies so near the limit that more speech may never settle it."
        more = (scale - 1) * self.words
        step = 10 ** max(0, floor(log10(more)) - 1)
        return f"About {count(ceil(more / step) * step, 'more word')} would settle it."

    @cached_property
    def _spread(self) -> float:
        squares = sum((errors - self.value * words) ** 2 for errors, words in self.clips)
        return squares * len(self.clips) / (len(self.clips) - 1)

    def _margin(self, scale: float) -> float:
        """Errors are rare events: seeing no difference in a few clips does not show that there is none."""
        errors = t_quantile(round(scale * len(self.clips)) - 1) * sqrt(scale * self._spread + 1)
        return max(errors, RULE_OF_THREE) / (scale * self.words)


def rate_in(group: Group, scored: Score | None) -> Rate | None:
    found = [scored.by_clip[clip.id] for clip in group.clips if clip.id in scored.by_clip] if scored else []
    rate = Rate([(errors.count, errors.words) for errors in found])
    return rate if rate.words else None


def rise_in(group: Group, new: Entry, base: Entry | None) -> Rate | None:
    """WER, `new` minus `base`. Clips pair by their content, since two runs may name one recording differently."""
    if base is None or base is new or base.labelled is None or new.labelled is None:
        return None
    pairs = [
        (after.count - before.count, after.words)
        for clip in group.clips
        if (after := new.labelled.by_clip.get(clip.id))
        and (before := base.errors_by_content.get((clip.sha256, clip.reference)))
    ]
    rate = Rate(pairs, is_rise=True)
    return rate if rate.words else None


def check_by_interval(name: str, subject: str, rate: Rate, limit: float, show: Callable[[float], str]) -> Check:
    outcome = rate.estimate.at_most(limit)
    finding = {"holds": "is proven within", "fails": "is beyond", "undecided": "cannot be told from"}[outcome]
    evidence = f"{interval(rate.estimate, show, ' to ')}, on {count(rate.words, 'word')}"
    detail = f"{subject} is {show(rate.value)} ({evidence}), which {finding} the limit of {show(limit)}"
    return Check.of(name, outcome, detail, rate.what_would_settle(limit) if outcome == "undecided" else "")
