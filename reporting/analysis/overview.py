"""Everything that a report says about each variant, worked out once."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from reporting.analysis.accuracy import agreement_score, choose_reference, label_score
from reporting.analysis.gate import Metrics, metrics_of, took_turns
from reporting.analysis.intervals import Estimate, ratio_estimate
from reporting.analysis.timing import Speed, first_call_of, weights_of
from reporting.analysis.wer import Score, wer_difference
from reporting.results import Machine, Results, VariantResult

STAND_INS = {"tiny": "tiny stand-in model", "random": "random weights, encoder only"}


@dataclass(eq=False)
class Entry:
    """One variant: a column of the report."""

    index: int
    variant: VariantResult
    label: str
    """The name, with the device where a merge holds that name twice."""
    place: str
    """The device's name."""
    metrics: Metrics
    first_call: Speed | None
    labelled: Score | None
    agreement: Score | None
    wer_increase: Estimate | None = None
    baseline: "Entry | None" = None
    speed_up: Estimate | None = None

    @property
    def speed(self) -> Speed | None:
        return self.metrics.speed

    @property
    def software(self) -> bool:
        return self.variant.device is not None and self.variant.device.kind == "software"

    @property
    def caveat(self) -> str:
        """What has to be said wherever its figures appear."""
        labels = {"software renderer": self.software, "cold": bool(self.speed and self.speed.cold)}
        return ", ".join(label for label, applies in labels.items() if applies)

    @property
    def load_s(self) -> float | None:
        return median(process.load_s for process in self.variant.processes) if self.variant.processes else None

    @property
    def problems(self) -> list[str]:
        if self.variant.error is not None:
            return [self.variant.error]
        return [check.detail for check in self.variant.checks if not check.passed]


@dataclass
class Overview:
    results: Results
    entries: list[Entry]
    """Grouped by machine, then by device."""
    reference: Entry | None

    @property
    def weights(self) -> str:
        return weights_of(self.results)

    @property
    def stand_in(self) -> str:
        """What has to be said wherever a figure appears, unless the weights are real."""
        return STAND_INS.get(self.weights, "")

    @property
    def timed(self) -> list[tuple[Entry, Speed]]:
        return [(entry, entry.speed) for entry in self.entries if entry.speed]

    @property
    def by_machine(self) -> list[list[Entry]]:
        machines = dict.fromkeys(entry.variant.machine for entry in self.entries)
        return [[entry for entry in self.entries if entry.variant.machine == machine] for machine in machines]


def machine_of(results: Results, variant: VariantResult) -> Machine | None:
    return results.machines[variant.machine] if 0 <= variant.machine < len(results.machines) else None


def place_of(results: Results, variant: VariantResult) -> str:
    if variant.device:
        return variant.device.name
    machine = machine_of(results, variant)
    on_cpu = variant.backend not in ("vulkan", "cuda") and variant.options.get("torch_device") != "cuda"
    return machine.cpu if machine and on_cpu else "No device"


def unique_labels(results: Results) -> list[str]:
    names = Counter(variant.name for variant in results.variants)
    seen: Counter[str] = Counter()
    labels = []
    for variant in results.variants:
        label = variant.name if names[variant.name] == 1 else f"{variant.name} on {place_of(results, variant)}"
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels


def overview_of(results: Results) -> Overview:
    chosen = choose_reference(results)
    entries = [
        Entry(
            index=index,
            variant=variant,
            label=label,
            place=place_of(results, variant),
            metrics=metrics_of(results, variant),
            first_call=first_call_of(results, variant),
            labelled=label_score(results, variant),
            agreement=agreement_score(results, variant, chosen),
        )
        for index, (variant, label) in enumerate(zip(results.variants, unique_labels(results), strict=True))
    ]
    groups = list(dict.fromkeys((entry.variant.machine, entry.place) for entry in entries))
    entries.sort(key=lambda entry: (entry.variant.machine, groups.index((entry.variant.machine, entry.place))))
    overview = Overview(results, entries, next((entry for entry in entries if entry.variant is chosen), None))
    reference = overview.reference
    for entry in entries:
        if reference and reference is not entry and entry.labelled and reference.labelled:
            entry.wer_increase = wer_difference(entry.labelled, reference.labelled)
        _add_speed_up(overview, entry)
    return overview


def _add_speed_up(overview: Overview, entry: Entry) -> None:
    """Against the reference, or else the first variant, of those timed the same way on the same machine."""
    if entry.speed is None:
        return
    peers = [
        (peer, speed)
        for peer, speed in overview.timed
        if peer.variant.machine == entry.variant.machine and speed.cold == entry.speed.cold
    ]
    if len(peers) < 2:
        return
    baseline, speed = min(
        peers, key=lambda peer: (peer[0] is not overview.reference, peer[0].variant.backend != "torch")
    )
    entry.baseline = baseline
    if baseline is not entry:
        paired = took_turns(baseline.variant, entry.variant)
        entry.speed_up = ratio_estimate(speed.samples, entry.speed.samples, paired=paired)
