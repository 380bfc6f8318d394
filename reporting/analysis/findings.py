"""What a check found, as data. `present.checks` puts each into words."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from reporting.analysis.groups import Group
from reporting.analysis.rates import Rate, Rule
from reporting.measure.stats.intervals import Estimate
from reporting.results.schema import Check, Failure, Outcome

if TYPE_CHECKING:
    from reporting.analysis.figures import Figure

Measure = Literal["wer", "wer_increase", "disagreement"]
Side = Literal["base", "new"]


@dataclass(frozen=True)
class Finding:
    outcome: Outcome


@dataclass(frozen=True)
class Measured(Finding):
    """A variant's first finding. `stopped` means that the run's own failure kept it from running."""

    state: Literal["measured", "stopped", "skipped", "crashed", "untimed", "unheard"]
    message: str = ""
    unheard: int = 0


@dataclass(frozen=True)
class Faults(Finding):
    """A fault that one clip is enough to show. `order` is a transcript that changed after a longer clip."""

    kind: Literal["non-finite", "repeat", "order", "empty"]
    clips: list[str]


@dataclass(frozen=True)
class Limit(Finding):
    """A rate against its limit."""

    measure: Measure
    group: Group
    rate: Rate
    limit: float
    rule: Rule


@dataclass(frozen=True)
class Unchecked(Finding):
    why: Literal["stand-in", "edited stand-in", "no reference", "no words", "all lost", "calibration"]
    claim: tuple[Measure, Group] | None = None
    """The user's limit that is left open. Without one, the words were not checked at all."""


@dataclass(frozen=True)
class Ungated(Finding):
    base: str
    why: Literal["unmeasured", "elsewhere"]


@dataclass(frozen=True)
class Recorded(Finding):
    """What a variant showed against a base that a merge has since replaced with another shard's copy."""

    check: Check


@dataclass(frozen=True, kw_only=True)
class Delta(Finding):
    """One figure of a variant against its base's."""

    figure: "Figure"
    paired: bool
    """The two took turns in one run."""
    threshold: float
    base: float | None
    new: float | None
    change: Estimate | None = None
    """Relative or absolute, as the figure's gating says."""
    group: Group | None = None
    rate: Rate | None = None
    rule: Rule = "count"
    note: Literal["", "absent", "cold and warm", "cold", "busy"] = ""

    @property
    def movement(self) -> Literal["regressed", "improved", "unchanged", "inconclusive"]:
        if self.outcome != "holds":
            return "regressed" if self.outcome == "fails" else "inconclusive"
        fell = self.rate.value < -self.threshold if self.rate else self.change and self.change.below(-self.threshold)
        return "improved" if fell else "unchanged"


@dataclass(frozen=True)
class Stopped(Finding):
    failure: Failure


@dataclass(frozen=True)
class MissingShards(Finding):
    shards: list[str]


@dataclass(frozen=True)
class Incomparable(Finding):
    what: Literal["audio", "transcripts", "timed clip", "weights", "device", "variants"]
    sides: tuple[Any, ...] = ()
    """What each run has: clip counts and those in common, clip ids, models, or hardware."""


@dataclass(frozen=True)
class InRun(Finding):
    """A finding about one of two compared runs as a whole."""

    side: Side
    finding: Finding


@dataclass(frozen=True)
class Comparable(Finding):
    """Whether two compared runs both have a variant in a state worth comparing."""

    state: Literal["compared", "newly fails", "fails in both", "undecided", "missing", "unmeasured"]
    side: Side = "new"
    causes: list[Finding] = field(default_factory=list)


def worst(findings: Iterable[Finding]) -> Outcome:
    outcomes = {finding.outcome for finding in findings}
    return "fails" if "fails" in outcomes else "holds" if outcomes == {"holds"} else "undecided"
