"""The one place where checks become PASS, UNDECIDED or FAIL. Every output shows the `Verdict` made here."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from reporting.analysis.causes import Cause, cause_of
from reporting.analysis.checks import STOPPED
from reporting.analysis.conclusions import shipping_sentence, speech_sentence, speed_sentence
from reporting.analysis.entries import Entry, worst
from reporting.analysis.failure import stoppage_of
from reporting.analysis.overview import Overview, overview_of
from reporting.analysis.wording import brief, listing, sentence
from reporting.results.schema import Check, Device, Outcome, Results, Word

WORDS: dict[Outcome, Word] = {"holds": "PASS", "undecided": "UNDECIDED", "fails": "FAIL"}
UNDECIDED_EXIT_CODE = 4
DEVICE_KINDS = {
    "cpu": "CPU, hardware",
    "gpu": "hardware GPU",
    "software": "software renderer, not a GPU",
    "unproven": "device unproven",
}
MISSING_SHARDS = "Shards are missing"


class Finding(NamedTuple):
    subject: str
    """A variant's label, or empty for the run as a whole."""
    check: Check
    binding: bool = True
    """An experiment's checks are shown, and decide nothing."""

    @property
    def in_full(self) -> str:
        return self._around(sentence(self.check.detail))

    def __str__(self) -> str:
        return self._around(brief(self.check.detail))

    def _around(self, detail: str) -> str:
        return f"{self.subject}: " * bool(self.subject) + f"{detail} {self.check.remedy}".strip()


@dataclass(frozen=True, kw_only=True)
class Verdict:
    findings: list[Finding]
    assurance: str
    """What a pass would mean."""
    stopped_with: int = 0
    """The exit code of whatever kept the checks from being made."""
    causes: list[Cause] = field(default_factory=list)
    """Where to look, for the variants that did not pass."""
    scope: str = ""
    winner: str = ""
    shipping: str = ""
    devices: list[Device] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        return worst([finding.check for finding in self.findings if finding.binding])

    @property
    def word(self) -> Word:
        return WORDS[self.outcome]

    def exit_code(self, strict: bool = False) -> int:
        return self.stopped_with or {"holds": 0, "fails": 1, "undecided": UNDECIDED_EXIT_CODE * strict}[self.outcome]

    def having(self, outcome: Outcome) -> list[Finding]:
        return [finding for finding in self.findings if finding.binding and finding.check.outcome == outcome]

    @property
    def deciding(self) -> Finding:
        """What kept it from passing."""
        return next(iter(self.having(self.outcome)), Finding("", Check.of("", "undecided", "Nothing was checked")))

    @property
    def statement(self) -> str:
        if self.outcome == "holds":
            return self.assurance
        subject, check, _ = self.deciding
        subjects = dict.fromkeys(finding.subject for finding in self.having(self.outcome))
        others = [] if self.stopped_with else [other for other in subjects if other not in ("", subject)]
        also = f" Also {'failed' if self.outcome == 'fails' else 'undecided'}: {listing(others)}."
        return f"{subject}: " * bool(subject) + brief(check.detail) + also * bool(others)

    @property
    def next_step(self) -> str:
        return "" if self.outcome == "holds" else self.deciding.check.remedy

    @property
    def reason(self) -> str:
        return f"{self.statement} {self.next_step}".strip()

    @property
    def line(self) -> str:
        devices = [f"{device.name} ({DEVICE_KINDS[device.kind]})" for device in self.devices]
        where = f"On {listing(devices)}." if devices else ""
        return " ".join(f"{self.word}: {self.reason} {self.scope} {self.winner} {where}".split())


def verdict_of(overview: Overview) -> Verdict:
    results = overview.results
    binding = [entry for entry in overview.entries if not entry.is_experiment]
    findings = [*run_findings(results)]
    for entry in overview.entries:
        findings += [Finding(entry.label, check, entry in binding) for check in entry.checks]
    return Verdict(
        findings=findings,
        assurance=_assurance(overview, binding),
        stopped_with=results.failure.exit_code if results.failure else 0,
        causes=list(filter(None, map(cause_of, binding))),
        scope=speech_sentence(overview),
        winner=speed_sentence(overview),
        shipping=shipping_sentence(overview),
        devices=devices_of(overview),
        caveats=list(labels_of(overview)),
    )


def verdict_on(results: Results) -> Verdict:
    return verdict_of(overview_of(results))


def run_findings(results: Results) -> Iterator[Finding]:
    if results.failure:
        yield Finding("", stoppage_of(results, results.failure))
    # The first release recorded missing shards only as a warning.
    noted = [warning for warning in results.warnings if warning.startswith(MISSING_SHARDS)]
    missing = missing_shards(results.shards)
    for detail in [f"{MISSING_SHARDS}, and so are their variants: {listing(missing, 10)}"] if missing else noted:
        yield Finding("", Check.of("shards", "undecided", detail, "Merge again with every shard."))


def missing_shards(shards: list[str]) -> list[str]:
    totals = sorted({int(total) for shard in shards if (total := shard.partition("/")[2]).isdecimal()})
    present = {"/".join(part.lstrip("0") for part in shard.split("/")) for shard in shards}
    return [name for total in totals for index in range(1, total + 1) if (name := f"{index}/{total}") not in present]


def devices_of(overview: Overview) -> list[Device]:
    """A device that was chosen for a run that then stopped is not one that anything ran on."""
    reached = [entry for entry in overview.entries if entry.checks[0].detail != STOPPED]
    return list({entry.place: entry.variant.device for entry in reached if entry.variant.device}.values())


def labels_of(overview: Overview) -> Iterator[str]:
    """What a reader has to know before trusting any figure."""
    if overview.weights == "tiny":
        yield "Tiny stand-in model: this run tests the pipeline. Its figures say nothing about Parakeet."
    if overview.weights == "random":
        yield "Random weights: only the encoder is timed, and accuracy is not checked."
    if software := [entry.label for entry in overview.entries if entry.software]:
        yield f"Software renderer: the times of {listing(software)} are a CPU's, posing as a GPU."


def _assurance(overview: Overview, binding: list[Entry]) -> str:
    who = {1: binding[0].label if binding else "", 2: "Both variants"}.get(len(binding), f"All {len(binding)} variants")
    made = "" if overview.weights == "real" else " that stand-in weights allow"
    unsound = [entry.label for entry in overview.entries if entry.is_experiment and entry.outcome != "holds"]
    besides = " besides the experiments" * (len(binding) < len(overview.entries) and len(binding) > 1)
    return f"{who}{besides} passed every check{made}." + f" Among the experiments, {listing(unsound)} did not." * bool(
        unsound
    )
