"""A decision in words. Every output shows the `Verdict` made here."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from reporting.analysis.decision import Decision, decide
from reporting.analysis.overview import Overview
from reporting.analysis.two_runs import Comparison
from reporting.present.causes import Explanation, explain
from reporting.present.checks import check_of
from reporting.present.choice import pick_text, settling_command
from reporting.present.commands import Command
from reporting.present.conclusions import doubts, speech_heard, speech_sentences, speed_sentences
from reporting.present.sections.glance import changes_at_a_glance, figures_at_a_glance
from reporting.present.tables import Table
from reporting.present.wording import about, brief, count, device_name, disturbance, listing
from reporting.results.schema import Check, Outcome, Results, Word

NOTHING_CHECKED = Check(name="", passed=True, detail="Nothing was checked", outcome="undecided")


class Line(NamedTuple):
    subject: str
    """A variant's label, or empty for the run as a whole."""
    check: Check
    binding: bool = True


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    assurance: str
    """What a pass means."""
    scope: str
    caveats: list[str]
    notes: list[str]
    """What could change a reader's decision, and is neither the reason nor the pick."""
    picture: Table
    winner: str = ""

    @property
    def outcome(self) -> Outcome:
        return self.decision.outcome

    @property
    def word(self) -> Word:
        return self.decision.word

    def exit_code(self, strict: bool = False) -> int:
        return self.decision.exit_code(strict)

    @cached_property
    def findings(self) -> list[Line]:
        results = self.decision.overview.results
        return [
            Line(each.entry.label if each.entry else "", check_of(each.finding, each.entry, results), each.binding)
            for each in self.decision.grounds
        ]

    def having(self, outcome: Outcome) -> list[Line]:
        return [line for line in self.findings if line.binding and line.check.outcome == outcome]

    @property
    def deciding(self) -> Line:
        """What kept it from passing."""
        return next(iter(self.having(self.outcome)), Line("", NOTHING_CHECKED))

    @cached_property
    def causes(self) -> list[Explanation]:
        """Of the variants that made the verdict what it is."""
        subjects = {line.subject for line in self.having(self.outcome)}
        return [said for each in self.decision.causes if each.entry.label in subjects and (said := explain(each))]

    @property
    def statement(self) -> str:
        if self.outcome == "holds":
            return self.assurance
        said = about(self.deciding.subject, brief(self.deciding.check.detail))
        subjects = dict.fromkeys(line.subject for line in self.having(self.outcome))
        others = [other for other in subjects if other not in ("", self.deciding.subject)]
        if others and not self.decision.stopped_with:
            said += f" Also {'failed' if self.outcome == 'fails' else 'undecided'}: {listing(others)}."
        return said

    @property
    def next_step(self) -> str:
        if self.outcome != "holds":
            return self.deciding.check.remedy
        overview = self.decision.overview
        quick = Command("quick", prefix=Command.of(overview.results).prefix).line()
        return f"For the real model's figures, run `{quick}`." if overview.weights == "tiny" else ""

    @property
    def reason(self) -> str:
        return f"{self.statement} {self.next_step}".strip()

    @property
    def devices(self) -> list[str]:
        """A device that was chosen for a run that then stopped is not one that anything ran on."""
        used = (entry.variant.device for entry in self.decision.overview.entries if entry.state != "stopped")
        return list(dict.fromkeys(device_name(device) for device in used if device))

    @cached_property
    def pick(self) -> str:
        return pick_text(self.decision)

    @cached_property
    def settle(self) -> str:
        """The command that would prove a pick."""
        return settling_command(self.decision)

    @property
    def line(self) -> str:
        where = f"On {listing(self.devices)}." if self.devices else ""
        return " ".join(f"{self.word}: {self.reason} {' '.join(self.notes)} {where}".split())


def verdict_on(results: Results) -> Verdict:
    decision = decide(results)
    overview, changes = decision.overview, changes_at_a_glance(decision)
    return Verdict(
        decision,
        _assurance(overview),
        scope=" ".join(speech_sentences(overview)),
        caveats=list(_caveats(overview)),
        notes=list(doubts(decision)),
        picture=changes if changes.rows else figures_at_a_glance(decision),
        winner=" ".join(speed_sentences(decision)),
    )


def comparison_verdict(comparison: Comparison) -> Verdict:
    notes = []
    if unlike := list(dict.fromkeys(key for key, _, _ in comparison.differences)):
        notes.append(f"The runs differ in {listing(unlike, 5)}.")
    for side, overview in comparison.overviews.items():
        if overview.busy:
            notes.append(f"{disturbance(overview.entries).cause} during the {side} run.")
    caveats = dict.fromkeys(caveat for overview in comparison.overviews.values() for caveat in _caveats(overview))
    assurance = f"No regression beyond the thresholds, in {count(len(comparison.pairs), 'variant')}."
    decision = comparison.decision
    return Verdict(decision, assurance, " ".join(notes), list(caveats), notes, changes_at_a_glance(decision))


def stamp_of(verdict: Verdict) -> str:
    """A page carries it, so that the site can tell whether a stored page still says what the results do."""
    return sha256(f"{verdict.line} {verdict.pick} {verdict.settle}".encode(errors="replace")).hexdigest()[:16]


def _caveats(overview: Overview) -> Iterator[str]:
    """What a reader has to know before trusting any figure."""
    if overview.weights == "tiny":
        yield "Tiny stand-in model: this run tests the pipeline. Its figures say nothing about Parakeet."
    if overview.weights == "random":
        yield "Random weights: only the encoder is timed, and accuracy is not checked."
    if software := [entry.label for entry in overview.entries if entry.software]:
        yield f"Software renderer: the times of {listing(software)} are a CPU's, posing as a GPU."


def _assurance(overview: Overview) -> str:
    binding = [entry.label for entry in overview.entries if not entry.is_experiment]
    who = {1: "".join(binding), 2: "Both variants"}.get(len(binding), f"All {len(binding)} variants")
    if 1 < len(binding) < len(overview.entries):
        who += " besides the experiments"
    scope = f", on {heard}" if (heard := speech_heard(overview)) else ""
    said = f"{who} passed every check{scope if overview.weights == 'real' else ' that stand-in weights allow'}."
    unsound = [entry.label for entry in overview.entries if entry.is_experiment and entry.outcome != "holds"]
    return f"{said} Among the experiments, {listing(unsound)} did not." if unsound else said
