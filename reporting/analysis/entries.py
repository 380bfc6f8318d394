"""A variant as the analysis sees it: its measurements, and the reference that it answers to."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

from reporting.analysis.divergence import Pooled, pooled
from reporting.analysis.wer import Errors, Score, labels_of, score
from reporting.backends.contract.backend import Backend
from reporting.backends.registry import backend_named
from reporting.measure.stats.intervals import Estimate
from reporting.measure.stats.speed import Speed, corpus_rtfx, first_call_of, speed_of, weights_of
from reporting.results.schema import Check, Machine, Model, Outcome, Results, VariantResult

STAND_INS = {"tiny": "tiny stand-in model", "random": "random weights, encoder only"}


@dataclass(eq=False)
class Entry:
    """One column of the report. `overview_of` fills in the fields that depend on other variants."""

    results: Results = field(repr=False)
    index: int
    label: str
    """The name, with the device where a merge holds that name twice."""
    reference: "Entry | None" = field(default=None, repr=False)
    """The fp32 variant of the same model, which may be this one."""
    base: "Entry | None" = field(default=None, repr=False)
    baseline: "Entry | None" = field(default=None, repr=False)
    speed_up: Estimate | None = None
    checks: list[Check] = field(default_factory=list)
    """The first says whether it was measured at all."""

    @property
    def variant(self) -> VariantResult:
        return self.results.variants[self.index]

    @cached_property
    def backend(self) -> Backend:
        return backend_named(self.variant.backend)

    @property
    def model(self) -> Model | None:
        return self.variant.model or self.results.model

    @property
    def place(self) -> str:
        return place_of(self.results, self.variant)

    @cached_property
    def speed(self) -> Speed | None:
        return None if self.variant.simulated else speed_of(self.results, self.variant)

    @cached_property
    def first_call(self) -> Speed | None:
        return first_call_of(self.results, self.variant) if self.speed else None

    @cached_property
    def corpus_rtfx(self) -> float | None:
        return corpus_rtfx(self.results, self.variant) if self.speed else None

    @property
    def load_s(self) -> float | None:
        return median(process.load_s for process in self.variant.processes) if self.variant.processes else None

    @cached_property
    def labelled(self) -> Score | None:
        """Against the human transcripts."""
        if weights_of(self.results) != "real" or self.variant.error is not None:
            return None
        return score(self.results.clips, labels_of(self.results.clips), self.variant.transcripts)

    @cached_property
    def errors_by_content(self) -> dict[tuple[str, str | None], Errors]:
        found = self.labelled.by_clip if self.labelled else {}
        return {(clip.sha256, clip.reference): found[clip.id] for clip in self.results.clips if clip.id in found}

    @cached_property
    def agreement(self) -> Score | None:
        """Against the reference's transcripts."""
        if self.reference is None or self.is_reference or self.variant.error is not None:
            return None
        return score(self.results.clips, self.reference.variant.transcripts, self.variant.transcripts)

    @cached_property
    def divergence(self) -> Pooled | None:
        """Over every clip, or not at all."""
        found = self.variant.divergence
        whole = self.variant.error is None and all(clip.id in found for clip in self.results.clips)
        return pooled(found.values()) if whole else None

    @property
    def wer(self) -> float | None:
        return self.labelled.total.rate if self.labelled else None

    @property
    def disagreement(self) -> float | None:
        return self.agreement.total.rate if self.agreement else None

    @property
    def is_reference(self) -> bool:
        return self.reference is self

    @property
    def is_eager(self) -> bool:
        return self.backend.is_reference

    @property
    def is_fp32(self) -> bool:
        variant = self.variant
        narrowed = variant.options.get("force_fp16") or variant.options.get("embedding") not in (None, "float")
        return (
            variant.precision == "fp32" and not narrowed and not variant.options.get("edit") and not variant.simulated
        )

    @property
    def is_experiment(self) -> bool:
        return bool(self.variant.options.get("experiment"))

    @property
    def software(self) -> bool:
        return self.variant.device is not None and self.variant.device.kind == "software"

    @property
    def caveat(self) -> str:
        """What has to be said wherever its figures appear."""
        labels = {
            "software renderer": self.software,
            "cold": bool(self.speed and self.speed.cold),
            "simulation": self.variant.simulated,
            "experiment": self.is_experiment,
        }
        return ", ".join(label for label, applies in labels.items() if applies)

    @property
    def outcome(self) -> Outcome:
        return worst(self.checks)

    @property
    def problems(self) -> list[str]:
        return [check.detail for check in self.checks if check.outcome == "fails"]


def worst(checks: list[Check]) -> Outcome:
    outcomes = {check.outcome for check in checks}
    return "fails" if "fails" in outcomes else "holds" if outcomes == {"holds"} else "undecided"


def machine_of(results: Results, variant: VariantResult) -> Machine | None:
    return results.machines[variant.machine] if 0 <= variant.machine < len(results.machines) else None


def place_of(results: Results, variant: VariantResult) -> str:
    if variant.device:
        return variant.device.name
    machine = machine_of(results, variant)
    on_cpu = backend_named(variant.backend).api_of(variant.options) == "cpu"
    return machine.cpu if machine and on_cpu else "No device"


def unique_labels(results: Results) -> list[str]:
    names = Counter(variant.name for variant in results.variants)
    places = Counter((variant.name, place_of(results, variant)) for variant in results.variants)
    seen: Counter[str] = Counter()
    labels = []
    for variant in results.variants:
        place = place_of(results, variant)
        label = variant.name if names[variant.name] == places[variant.name, place] else f"{variant.name} on {place}"
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels
