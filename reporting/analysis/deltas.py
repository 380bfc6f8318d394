"""One variant against another, figure by figure, each against its `gate` threshold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from reporting.analysis import wording
from reporting.analysis.accuracy import ADD_TRANSCRIPTS, limits_of
from reporting.analysis.entries import Entry
from reporting.analysis.figures import FIGURES, Figure, Gating
from reporting.analysis.rates import groups_of, rate_in, rise_in
from reporting.measure.stats.intervals import Estimate
from reporting.measure.stats.race import time_ratio
from reporting.measure.stats.speed import Speed
from reporting.results.limits import Gate
from reporting.results.schema import Check, Outcome, Results

Movement = Literal["regressed", "improved", "unchanged", "inconclusive"]

_SAMPLE_LONGER = "Raise `sampling_seconds`, or measure on a quieter machine."
_TAKE_TURNS = "Measure both in one run, with `base`, which samples until it is decided; or raise `processes`."


@dataclass(frozen=True, kw_only=True)
class Delta:
    figure: Figure
    metric: str
    base: float | None
    new: float | None
    threshold: float
    change: Estimate | None = None
    """Relative; absolute for word errors."""
    outcome: Outcome = "undecided"
    note: str = ""
    remedy: str = ""

    @property
    def movement(self) -> Movement:
        if self.outcome != "holds":
            return "regressed" if self.outcome == "fails" else "inconclusive"
        return "improved" if self.change and self.change.below(-self.threshold) else "unchanged"

    @property
    def is_relative(self) -> bool:
        return self.figure.gating is None or self.figure.gating.evidence != "words"

    def show_change(self, value: float) -> str:
        return wording.change(value) if self.is_relative else wording.points(value)

    @property
    def spread(self) -> str:
        """Empty for a figure that is counted and not estimated."""
        if self.change is None or self.change.low == self.change.high:
            return ""
        if self.is_relative:
            return wording.ratio_interval(self.change - -1, lambda ratio: wording.change(ratio - 1), " to ")
        return wording.interval(self.change, wording.points, " to ")

    def check(self, name: str, lead: str = "") -> Check:
        return Check.of(name, self.outcome, f"{lead}{self}", self.remedy)

    def __str__(self) -> str:
        if self.change is None:
            return f"{self.metric} could not be compared: {self.note}"
        remarks = filter(None, [self.spread, self.note, f"threshold {self.show_change(self.threshold)}"])
        return (
            f"{self.metric} went from {self.figure.show(self.base)} to {self.figure.show(self.new)}: "
            f"{self.show_change(self.change.value)} ({'; '.join(remarks)})"
        )


def gate_of(results: Results) -> Gate:
    return Gate.model_validate(results.params.get("gate", {}))


def deltas(base: Entry, new: Entry, gate: Gate, *, paired: bool) -> Iterator[Delta]:
    for figure in FIGURES:
        if figure.gating and (
            figure.gating.evidence == "words" or not (base.variant.simulated or new.variant.simulated)
        ):
            yield from _deltas_of(figure, figure.gating, base, new, gate, paired)


def _deltas_of(figure: Figure, gating: Gating, base: Entry, new: Entry, gate: Gate, paired: bool) -> Iterator[Delta]:
    before, after, threshold = figure.read(base), figure.read(new), getattr(gate, gating.limit)
    delta = Delta(figure=figure, metric=gating.metric, base=before, new=after, threshold=threshold)
    claimed = gating.limit in gate.prove
    if before is None and after is None:
        if gating.expected or claimed:
            remedy = ADD_TRANSCRIPTS if gating.evidence == "words" else "Measure both again."
            yield replace(delta, note="neither side has it", remedy=remedy)
    elif before is None or after is None:
        # Against the eager model, which has no file and no GPU of its own, only some figures exist.
        if gating.expected or (base.is_eager, base.place) == (new.is_eager, new.place):
            side = "base" if before is None else "new side"
            yield replace(delta, note=f"the {side} does not have it", remedy="Measure both again.")
    elif gating.evidence == "words":
        yield from (_words_by_interval if claimed else _words_for_breakage)(delta, base, new)
    elif gating.evidence == "times" and base.speed and new.speed:
        yield _times(delta, base.speed, new.speed, paired)
    elif before:
        rise = Estimate.exact(after / before - 1)
        yield replace(delta, change=rise, outcome=rise.at_most(threshold))


def _times(delta: Delta, base: Speed, new: Speed, paired: bool) -> Delta:
    if base.cold != new.cold:
        return replace(delta, note="one side made only first calls", remedy="Name the same kind of runtime for both.")
    rise = time_ratio(new, base, paired=paired) - 1
    note = "one process gives no interval" if rise.low is None else "first calls" if new.cold else ""
    remedy = _SAMPLE_LONGER if paired else _TAKE_TURNS
    return replace(delta, change=rise, outcome=rise.at_most(delta.threshold), note=note, remedy=remedy)


def _words_for_breakage(delta: Delta, base: Entry, new: Entry) -> Iterator[Delta]:
    floor = limits_of(new.results).floor_words
    if (rise := rise_in(groups_of(new.results.clips)[0], new, base)) is None:
        yield replace(delta, note="the two sides share no transcribed clip", remedy="Measure both on the same audio.")
        return
    outcome, note = Estimate.exact(rise.value).at_most(delta.threshold), wording.count(rise.errors, "word", signed=True)
    if outcome == "fails" and rise.errors <= floor:
        outcome, note = "holds", f"{note}, within the floor of {wording.count(floor, 'word')}"
    # The count decides, so no interval stands beside it.
    yield replace(delta, change=Estimate.exact(rise.value), outcome=outcome, note=note)


def _words_by_interval(delta: Delta, base: Entry, new: Entry) -> Iterator[Delta]:
    for group in groups_of(new.results.clips):
        part = replace(delta, metric=group.qualify(delta.metric), base=None, new=None)
        rise, rate = rise_in(group, new, base), rate_in(group, new.labelled)
        if rise is None or rate is None:
            yield replace(part, note="it has no human transcripts", remedy=ADD_TRANSCRIPTS)
            continue
        yield replace(
            part,
            base=rate.value - rise.value,
            new=rate.value,
            change=rise.estimate,
            outcome=rise.estimate.at_most(delta.threshold),
            note=f"on {wording.count(rise.words, 'word')}",
            remedy=rise.what_would_settle(delta.threshold),
        )
