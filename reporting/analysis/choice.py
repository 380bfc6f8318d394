"""Which export to ship: each against the accuracy budget, and the pick among them."""

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Literal

from reporting.analysis.entries import Entry
from reporting.analysis.figures import MEMORY, SIZE, Figure
from reporting.analysis.groups import Group
from reporting.analysis.rates import UNSEEN_ERRORS, Rate
from reporting.measure.stats.intervals import Estimate

Standing = Literal["proven", "open", "looks beyond", "beyond", "over limit"]
PICKED_FIRST: tuple[Standing, ...] = ("proven", "open", "looks beyond")
# In a condition, an export may also add this share of the errors that the reference itself makes there.
SHARE_OF_THE_REFERENCES_ERRORS = 0.1


@dataclass(frozen=True)
class Loss:
    """The errors that a variant adds to its reference's in one group, against what it may add there."""

    group: Group
    rate: Rate
    allowed: float

    @property
    def is_shown(self) -> bool:
        return self.rate.estimate.above(self.allowed)

    @property
    def is_thin(self) -> bool:
        """Too few words to prove the budget, even if none had changed."""
        return self.rate.words * self.allowed < UNSEEN_ERRORS


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    loss: Loss | None
    """On all the speech as it was recorded. None if it cannot be compared with a reference."""
    parts: list[Loss]
    """In each language, set and condition."""
    excess: tuple[Figure, float] | None
    """The figure that is beyond `max_size_mb` or `max_memory_mb`, or was not measured, with that limit in bytes."""

    @cached_property
    def blocker(self) -> Loss | None:
        return next((loss for loss in (self.loss, *self.parts) if loss and loss.is_shown), None)

    @cached_property
    def standing(self) -> Standing:
        if self.excess:
            return "over limit"
        if self.blocker:
            return "beyond"
        if self.loss is None:
            return "open"
        if self.loss.rate.value > self.loss.allowed:
            return "looks beyond"
        within = self.loss.rate.estimate.at_most(self.loss.allowed) == "holds"
        return "proven" if within and self.entry.outcome == "holds" else "open"

    @property
    def is_out(self) -> bool:
        """More speech is unlikely to prove it."""
        if self.standing == "looks beyond" and self.loss:
            return not self.loss.is_thin
        return self.standing in ("beyond", "over limit")


@dataclass(frozen=True)
class Pick:
    candidate: Candidate

    @property
    def entry(self) -> Entry:
        return self.candidate.entry

    @property
    def variant(self) -> str:
        return self.entry.variant.name

    @property
    def grade(self) -> Literal["proven", "provisional"]:
        return "proven" if self.candidate.standing == "proven" else "provisional"

    @property
    def loss(self) -> Estimate | None:
        return self.candidate.loss.rate.estimate if self.candidate.loss else None


@dataclass(frozen=True)
class Choice:
    """Among the exports of one machine that failed no check."""

    candidates: list[Candidate]
    """Fastest first, with those that made only first calls last."""

    @cached_property
    def eligible(self) -> list[Candidate]:
        return [each for each in self.candidates if each.standing in PICKED_FIRST]

    @cached_property
    def pick(self) -> Pick | None:
        def rank(each: Candidate) -> tuple[int, bool, float]:
            looks = each.loss.rate.value if each.loss and each.standing == "looks beyond" else 0
            return PICKED_FIRST.index(each.standing), each.loss is None, looks

        return Pick(min(self.eligible, key=rank)) if self.eligible else None

    @property
    def smallest(self) -> Candidate | None:
        return min(self._within_budget, key=lambda each: each.entry.variant.size_bytes or inf, default=None)

    @property
    def most_faithful(self) -> Candidate | None:
        """It changes the fewest of the reference's words."""
        compared = [each for each in self._within_budget if each.entry.disagreement is not None]
        return min(compared, key=lambda each: each.entry.disagreement or 0.0, default=None)

    @property
    def _within_budget(self) -> list[Candidate]:
        """As far as has been seen. The pick comes first, so that it wins a tie."""
        found = [each for each in self.eligible if each.standing != "looks beyond"]
        return sorted(found, key=lambda each: self.pick is None or each is not self.pick.candidate)


def candidate_of(entry: Entry) -> Candidate:
    whole, *parts = (loss_of(entry, group) for group in entry.groups)
    limits = ((SIZE, entry.settings.max_size_mb), (MEMORY, entry.settings.max_memory_mb))
    over = [(figure, most * 1e6) for figure, most in limits if most and (figure.read(entry) or inf) > most * 1e6]
    return Candidate(entry, whole, list(filter(None, parts)), next(iter(over), None))


def loss_of(entry: Entry, group: Group) -> Loss | None:
    if entry.reference is None or (rate := entry.loss_in(group)) is None:
        return None
    own = entry.reference.rate_in(group, entry.reference.best_score) if group.kind == "condition" else None
    return Loss(
        group, rate, entry.settings.accuracy.budget + (SHARE_OF_THE_REFERENCES_ERRORS * own.value if own else 0)
    )
