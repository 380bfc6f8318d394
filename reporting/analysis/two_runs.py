"""Two runs side by side, with the regression gate."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from reporting.analysis.causes import cause_of
from reporting.analysis.comparability import audio_difference, setting_differences, weights_difference
from reporting.analysis.decision import Decision, Ground, run_findings
from reporting.analysis.deltas import deltas
from reporting.analysis.entries import Entry
from reporting.analysis.findings import Comparable, Delta, Finding, Incomparable, InRun, Side, worst
from reporting.analysis.overview import Overview, overview_of
from reporting.results.parameters import Gate
from reporting.results.schema import Results
from reporting.system.errors import BadInput


@dataclass
class Match:
    """One variant in both runs, or in only one."""

    entry: Entry
    """The new run's, if it has one."""
    base: Entry | None
    new: Entry | None
    deltas: list[Delta] = field(default_factory=list)

    @property
    def measured(self) -> tuple[Entry, Entry] | None:
        if self.base and self.new and self.base.variant.error is None and self.new.variant.error is None:
            return self.base, self.new
        return None

    @property
    def findings(self) -> list[Finding]:
        return [self.standing, *self.deltas]

    @cached_property
    def standing(self) -> Comparable:
        base, new = self.base, self.new
        causes = [finding for finding in new.findings if finding.outcome == new.outcome] if new else []
        if new and new.outcome == "fails":
            # A failure that the base run excused as an experiment is a new one.
            if base and base.outcome == "fails" and (new.is_experiment or not base.is_experiment):
                return Comparable("undecided", "fails in both", causes=causes)
            return Comparable("fails", "newly fails", causes=causes)
        sides: dict[Side, Entry | None] = {"base": base, "new": new}
        for side, entry in sides.items():
            if entry is None or entry.variant.error is not None:
                return Comparable("undecided", "missing" if entry is None else "unmeasured", side)
        if new and new.outcome == "undecided":
            return Comparable("undecided", "undecided", causes=causes)
        return Comparable("holds", "compared")


@dataclass
class Comparison:
    overviews: dict[Side, Overview]
    pairs: list[Match]

    @property
    def base(self) -> Results:
        return self.overviews["base"].results

    @property
    def new(self) -> Results:
        return self.overviews["new"].results

    @cached_property
    def refusals(self) -> list[Incomparable]:
        """Why the gate was not applied. The figures are still shown."""
        found = [audio_difference(self.base, self.new)]
        for base, new in filter(None, (pair.measured for pair in self.pairs)):
            found.append(weights_difference(base.model, new.model))
            if base.hardware != new.hardware:
                found.append(Incomparable("undecided", "device", (base.hardware, new.hardware)))
        failing = self.new.failure or any(pair.standing.outcome == "fails" for pair in self.pairs)
        if not any(pair.measured for pair in self.pairs) and not failing:
            found.append(Incomparable("undecided", "variants"))
        return [each for index, each in enumerate(found) if each and each not in found[:index]]

    @cached_property
    def differences(self) -> dict[tuple[str, str, str], list[str]]:
        """The variants for which a setting went from one value to another."""
        found: dict[tuple[str, str, str], list[str]] = {}
        for pair in self.pairs:
            for key, values in setting_differences(*pair.measured).items() if pair.measured else ():
                found.setdefault((key, *values), []).append(pair.entry.label)
        return found

    @cached_property
    def decision(self) -> Decision:
        overview = self.overviews["new"]
        if self.refusals:
            return Decision(overview, [Ground(None, each) for each in self.refusals], BadInput.exit_code)
        grounds = [Ground(None, InRun(each.outcome, "new", each)) for each in run_findings(self.new)]
        grounds += [Ground(None, InRun("undecided", "base", each)) for each in run_findings(self.base)]
        grounds += [Ground(pair.entry, finding) for pair in self.pairs for finding in pair.findings]
        open_pairs = [pair for pair in self.pairs if pair.measured and worst(pair.findings) != "holds"]
        return Decision(overview, grounds, causes=[cause_of(p.entry, p.base, p.findings) for p in open_pairs])


def compare_results(base: Results, new: Results, gate: Gate | None = None) -> Comparison:
    """By default with the new run's `gate` thresholds."""
    before, after = overview_of(base), overview_of(new)
    pairs = list(_pairs(before.entries, after.entries))
    for pair in pairs:
        pair.deltas = list(deltas(*pair.measured, gate or after.settings.gate, paired=False)) if pair.measured else []
    return Comparison({"base": before, "new": after}, pairs)


def _pairs(base: list[Entry], new: list[Entry]) -> Iterator[Match]:
    """By name, and by hardware and settings where a merge holds a name twice."""
    unmatched = list(base)
    present = {(entry.variant.name, entry.hardware) for entry in new}
    for entry in new:
        named = [old for old in unmatched if old.variant.name == entry.variant.name]
        same = [old for old in named if old.hardware == entry.hardware]
        spare = [old for old in named if (old.variant.name, old.hardware) not in present]
        match = min(same or spare, key=lambda old: len(setting_differences(old, entry)), default=None)
        unmatched = [old for old in unmatched if old is not match]
        yield Match(entry, match, entry)
    yield from (Match(old, old, None) for old in unmatched)
