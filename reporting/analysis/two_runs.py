"""Two runs side by side, with the regression gate."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from reporting.analysis.causes import Cause, what_changed
from reporting.analysis.caveats import warnings_of, was_disturbed
from reporting.analysis.comparability import audio_differences, hardware_of, setting_differences, weights_differences
from reporting.analysis.deltas import Delta, deltas, gate_of
from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview, overview_of
from reporting.analysis.verdict import Finding, Verdict, devices_of, labels_of, run_findings
from reporting.analysis.wording import count, listing
from reporting.results.limits import Gate
from reporting.results.schema import Check, Results
from reporting.system.errors import BadInput

COMPARED = "compared"


@dataclass
class Pair:
    """One variant in both runs, or in only one."""

    label: str
    base: Entry | None
    new: Entry | None
    deltas: list[Delta] = field(default_factory=list)

    @property
    def measured(self) -> tuple[Entry, Entry] | None:
        if self.base and self.new and self.base.variant.error is None and self.new.variant.error is None:
            return self.base, self.new
        return None

    @property
    def cause(self) -> Cause | None:
        if not self.measured or all(check.outcome == "holds" for check in self.checks):
            return None
        sentences = list(what_changed(*self.measured, self.deltas))
        return Cause(self.label, sentences) if sentences else None

    @property
    def checks(self) -> list[Check]:
        return [self.standing, *(delta.check(delta.metric) for delta in self.deltas)]

    @property
    def standing(self) -> Check:
        """Whether both runs have it in a state worth comparing."""
        base, new = self.base, self.new
        if new and new.outcome == "fails":
            causes = "; ".join(new.problems)
            if base and base.outcome == "fails":
                return Check.of(COMPARED, "undecided", f"It fails in both runs: {causes}", "Make it pass in one.")
            return Check.of(COMPARED, "fails", f"It newly fails: {causes}")
        for side, entry in (("base", base), ("new", new)):
            if entry is None or entry.variant.error is not None:
                state = "is missing from" if entry is None else "was not measured in"
                return Check.of(COMPARED, "undecided", f"It {state} the {side} run", "Measure it in both.")
        return Check.of(COMPARED, "holds", "Measured in both runs")


@dataclass
class Comparison:
    overviews: dict[str, Overview]
    """Of the base run and the new run, under those words."""
    gate: Gate
    pairs: list[Pair]

    @property
    def base(self) -> Results:
        return self.overviews["base"].results

    @property
    def new(self) -> Results:
        return self.overviews["new"].results

    @cached_property
    def refusals(self) -> list[str]:
        """Why the gate was not applied. The figures are still shown."""
        refusals = list(audio_differences(self.base, self.new))
        for base, new in filter(None, (pair.measured for pair in self.pairs)):
            refusals += weights_differences(base.model, new.model)
            if hardware_of(base) != hardware_of(new):
                refusals.append(f"The device differs: {hardware_of(base)} against {hardware_of(new)}.")
        failing = self.new.failure or any(pair.standing.outcome == "fails" for pair in self.pairs)
        if not any(pair.measured for pair in self.pairs) and not failing:
            refusals.append("No variant was measured in both runs.")
        return list(dict.fromkeys(refusals))

    @cached_property
    def differences(self) -> dict[tuple[str, str, str], list[str]]:
        """The variants for which a setting went from one value to another."""
        found: dict[tuple[str, str, str], list[str]] = {}
        for pair in self.pairs:
            for key, values in setting_differences(*pair.measured).items() if pair.measured else ():
                found.setdefault((key, *values), []).append(pair.label)
        return found

    @property
    def notes(self) -> list[str]:
        notes = [
            f"For {listing(labels)}, {key} was {before} in the base run and {after} in the new one."
            for (key, before, after), labels in self.differences.items()
        ]
        return notes + [
            f"In the {side} run: {warning}" for side, run in self.overviews.items() for warning in warnings_of(run)
        ]

    @cached_property
    def verdict(self) -> Verdict:
        unlike = list(dict.fromkeys(key for key, _, _ in self.differences))
        busy = [side for side, overview in self.overviews.items() if was_disturbed(overview.results)]
        scope = f"The runs differ in {listing(unlike, 5)}. " * bool(unlike)
        scope += f"Other processes were using the machine during the {' and the '.join(busy)} run." * bool(busy)
        return Verdict(
            findings=list(self._findings()),
            assurance=f"No regression in {count(len(self.pairs), 'variant')}.",
            stopped_with=BadInput.exit_code if self.refusals else 0,
            causes=[] if self.refusals else [cause for pair in self.pairs if (cause := pair.cause)],
            scope=scope.strip(),
            devices=devices_of(self.overviews["new"]),
            caveats=list(dict.fromkeys(label for run in self.overviews.values() for label in labels_of(run))),
        )

    @property
    def regressions(self) -> list[str]:
        return [str(finding) for finding in self.verdict.having("fails")]

    @property
    def exit_code(self) -> int:
        return self.verdict.exit_code()

    def _findings(self) -> Iterator[Finding]:
        for refusal in self.refusals:
            detail = f"These runs are not comparable, so the gate was not applied. {refusal}"
            yield Finding("", Check.of("comparable", "undecided", detail))
        if self.refusals:
            return
        for side in ("new", "base"):
            for _, check, _ in run_findings(self.overviews[side].results):
                name, detail = f"{side} run", f"In the {side} run: {check.detail}"
                own = replace(check, name=name, detail=detail)
                yield Finding("", own if side == "new" else Check.of(name, "undecided", detail, check.remedy))
        for pair in self.pairs:
            binding = not any(entry and entry.is_experiment for entry in (pair.base, pair.new))
            yield from (Finding(pair.label, check, binding) for check in pair.checks)


def compare_results(base: Results, new: Results, gate: Gate | None = None) -> Comparison:
    """By default with the new run's `gate` thresholds."""
    overviews, gate = {"base": overview_of(base), "new": overview_of(new)}, gate or gate_of(new)
    pairs = list(_pairs(overviews["base"].entries, overviews["new"].entries))
    for pair in pairs:
        pair.deltas = list(deltas(*pair.measured, gate, paired=False)) if pair.measured else []
    return Comparison(overviews, gate, pairs)


def _pairs(base: list[Entry], new: list[Entry]) -> Iterator[Pair]:
    """By name, and by hardware and settings where a merge holds a name twice."""
    unmatched = list(base)
    present = {(entry.variant.name, hardware_of(entry)) for entry in new}
    for entry in new:
        named = [old for old in unmatched if old.variant.name == entry.variant.name]
        same = [old for old in named if hardware_of(old) == hardware_of(entry)]
        spare = [old for old in named if (old.variant.name, hardware_of(old)) not in present]
        match = min(same or spare, key=lambda old: len(setting_differences(old, entry)), default=None)
        unmatched = [old for old in unmatched if old is not match]
        yield Pair(entry.label, match, entry)
    yield from (Pair(old.label, old, None) for old in unmatched)
