"""One variant against its base: latency, size, memory and WER, each against its threshold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from reporting.analysis import wording
from reporting.analysis.intervals import Estimate, Samples, ratio_estimate
from reporting.analysis.timing import Speed, speed_of
from reporting.analysis.wer import normalise
from reporting.params import Gate
from reporting.results import Results, VariantResult

Outcome = Literal["regressed", "improved", "unchanged", "inconclusive"]

# Each end of a 90% interval is a one-sided test at 5%: the most false alarms that any noise can cause.
GATE_CONFIDENCE = 0.90
ROUNDING = 1e-12

UNITS: dict[str, Callable[[float | None], str]] = {
    "latency": wording.milliseconds,
    "size": wording.megabytes,
    "memory": wording.megabytes,
    "GPU memory": wording.megabytes,
    "WER": wording.percent,
}


@dataclass(frozen=True)
class Metrics:
    """All that the gate looks at."""

    speed: Speed | None
    size: int | None
    memory: int | None
    gpu_memory: int | None
    wer: float | None
    words: int


@dataclass(frozen=True)
class Delta:
    metric: str
    base: float
    new: float
    change: Estimate
    """Relative; absolute for WER."""
    threshold: float
    outcome: Outcome
    note: str = ""

    def show_change(self, value: float) -> str:
        return wording.points(value) if self.metric == "WER" else wording.change(value)

    def __str__(self) -> str:
        show = UNITS[self.metric]
        spread = wording.interval(self.change, self.show_change, " to ")
        remarks = [f"95% interval {spread}" if self.change.low is not None else "", self.note]
        return (
            f"{self.metric} went from {show(self.base)} to {show(self.new)}: {self.show_change(self.change.value)} "
            f"({'; '.join([*filter(None, remarks), f'threshold {self.show_change(self.threshold)}'])})"
        )


def gate_of(results: Results) -> Gate:
    return Gate.model_validate(results.params.get("gate", {}))


def metrics_of(results: Results, variant: VariantResult) -> Metrics:
    labelled = results.clips if variant.wer is not None else []
    return Metrics(
        speed=speed_of(results, variant),
        size=variant.size_bytes,
        memory=max((process.peak_memory_bytes or 0 for process in variant.processes), default=0) or None,
        gpu_memory=max((process.gpu_memory_bytes or 0 for process in variant.processes), default=0) or None,
        wer=variant.wer,
        words=sum(len(normalise(clip.reference or "", clip.language)) for clip in labelled),
    )


def took_turns(one: VariantResult, other: VariantResult) -> bool:
    return (one.run, one.machine) == (other.run, other.machine)


def base_of(results: Results, variant: VariantResult) -> VariantResult | None:
    named = [other for other in results.variants if other.name == variant.options.get("base")]
    return min(named, key=lambda other: (other.run != variant.run, other.machine != variant.machine), default=None)


def deltas(base: Metrics, new: Metrics, gate: Gate, floor_words: int, *, paired: bool) -> Iterator[Delta]:
    if base.speed and new.speed:
        yield latency_delta(base.speed, new.speed, gate.latency, paired=paired)
    for metric, before, after, threshold in (
        ("size", base.size, new.size, gate.size),
        ("memory", base.memory, new.memory, gate.memory),
        ("GPU memory", base.gpu_memory, new.gpu_memory, gate.memory),
    ):
        if before and after:
            rise = after / before - 1
            yield Delta(metric, before, after, Estimate(rise), threshold, _outcome(rise, threshold))
    if base.wer is not None and new.wer is not None:
        rise = new.wer - base.wer
        outcome, note = _outcome(rise, gate.wer), ""
        if outcome != "unchanged" and new.words and round(abs(rise) * new.words) <= floor_words:
            outcome, note = "unchanged", f"within the floor of {wording.count(floor_words, 'word')}"
        yield Delta("WER", base.wer, new.wer, Estimate(rise), gate.wer, outcome, note)


def latency_delta(base: Speed, new: Speed, threshold: float, *, paired: bool) -> Delta:
    """A regression is a rise beyond the threshold that noise does not explain."""
    ratio = ratio_estimate(new.samples, base.samples, paired=paired)
    low, high = (None if bound is None else bound - 1 for bound in (ratio.low, ratio.high))
    rise = Estimate(ratio.value - 1, low, high)
    outcome, note = _outcome(rise.value, threshold), "first calls" if new.cold else ""
    after, before = new.samples, base.samples
    if min(base.processes, new.processes) < 2:
        after, before = _as_independent(after), _as_independent(before)
        note = "one process, so the variation between processes is unknown"
    if base.cold != new.cold:
        outcome, note = "inconclusive", "first calls do not compare with warm ones"
    elif outcome != "unchanged":
        evidence = ratio_estimate(after, before, paired=paired, confidence=GATE_CONFIDENCE)
        if not evidence.excludes(1):
            outcome, note = "inconclusive", "noise could explain it: raise `processes` and `repeats`"
    return Delta("latency", base.time.value, new.time.value, rise, threshold, outcome, note)


def _as_independent(samples: Samples) -> Samples:
    return {(index, 0): seconds for index, (_, seconds) in enumerate(sorted(samples.items()))}


def _outcome(rise: float, threshold: float) -> Outcome:
    if abs(rise) <= threshold + ROUNDING:
        return "unchanged"
    return "regressed" if rise > 0 else "improved"
