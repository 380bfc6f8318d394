"""Two runs side by side, with the regression gate."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from reporting.analysis.accuracy import label_score, limits_of
from reporting.analysis.comparability import hardware_of, input_differences
from reporting.analysis.gate import Delta, deltas, gate_of, metrics_of
from reporting.analysis.overview import unique_labels
from reporting.analysis.wer import Score, wer_difference
from reporting.errors import BadInput
from reporting.params import Gate
from reporting.results import Results, VariantResult


@dataclass
class Pair:
    """One variant in both runs, or in only one."""

    label: str
    base: VariantResult | None
    new: VariantResult | None
    deltas: list[Delta] = field(default_factory=list)

    @property
    def newly_fails(self) -> bool:
        return bool(self.new and self.new.status == "failed" and not (self.base and self.base.status == "failed"))


@dataclass
class Comparison:
    base: Results
    new: Results
    gate: Gate
    pairs: list[Pair]
    refusals: list[str]
    """Why the gate was not applied. The figures are still shown."""
    notes: list[str]

    @property
    def regressions(self) -> list[str]:
        if self.refusals:
            return []
        found = [f"The new run stopped: {self.new.failure.message}"] if self.new.failure else []
        for pair in self.pairs:
            if pair.new and pair.newly_fails:
                causes = [pair.new.error or "", *(check.detail for check in pair.new.checks if not check.passed)]
                found.append(f"{pair.label} newly fails: {'; '.join(filter(None, causes)) or 'see its report'}")
            found += [f"{pair.label}: {delta}" for delta in pair.deltas if delta.outcome == "regressed"]
        return found

    @property
    def exit_code(self) -> int:
        return BadInput.exit_code if self.refusals else int(bool(self.regressions))


def compare_results(base: Results, new: Results, gate: Gate | None = None) -> Comparison:
    """By default with the new run's `gate` thresholds."""
    comparison = Comparison(base, new, gate or gate_of(new), list(_pairs(base, new)), [], [])
    refusals = list(input_differences(base, new))
    for pair in comparison.pairs:
        if pair.base and pair.new and pair.base.error is None and pair.new.error is None:
            pair.deltas = _deltas(comparison, pair.base, pair.new)
            before, after = hardware_of(base, pair.base), hardware_of(new, pair.new)
            if before != after:
                refusals.append(f"The device differs: {before} against {after}.")
        comparison.notes += [f"{pair.label} {note}." for note in _notes(pair)]
    if not any(pair.deltas for pair in comparison.pairs) and not comparison.regressions:
        refusals.append("No variant was measured in both runs.")
    comparison.refusals = list(dict.fromkeys(refusals))
    return comparison


def _pairs(base: Results, new: Results) -> Iterator[Pair]:
    """By name, and by hardware where a merge holds a name twice."""
    unmatched = dict(zip(unique_labels(base), base.variants, strict=True))
    hardware_now = {(variant.name, hardware_of(new, variant)) for variant in new.variants}
    for label, variant in zip(unique_labels(new), new.variants, strict=True):
        named = {key: hardware_of(base, old) for key, old in unmatched.items() if old.name == variant.name}
        same = [key for key, hardware in named.items() if hardware == hardware_of(new, variant)]
        spare = [key for key, hardware in named.items() if (variant.name, hardware) not in hardware_now]
        yield Pair(label, unmatched.pop((same or spare)[0]) if same or spare else None, variant)
    yield from (Pair(label, variant, None) for label, variant in unmatched.items())


def _deltas(comparison: Comparison, base: VariantResult, new: VariantResult) -> list[Delta]:
    before, after = metrics_of(comparison.base, base), metrics_of(comparison.new, new)
    found = list(deltas(before, after, comparison.gate, limits_of(comparison.new).floor_words, paired=False))
    old_score, new_score = _score_by_audio(comparison.base, base), _score_by_audio(comparison.new, new)
    if old_score and new_score and (paired := wer_difference(new_score, old_score)):
        return [replace(d, change=replace(paired, value=d.change.value)) if d.metric == "WER" else d for d in found]
    return found


def _score_by_audio(results: Results, variant: VariantResult) -> Score | None:
    """Keyed by the audio's hash, since two runs may name one recording differently."""
    labelled = label_score(results, variant)
    if labelled is None:
        return None
    return Score({clip.sha256: labelled.by_clip[clip.id] for clip in results.clips if clip.id in labelled.by_clip})


def _notes(pair: Pair) -> Iterator[str]:
    base, new = pair.base, pair.new
    if base is None or new is None:
        yield f"is only in the {'base' if base else 'new'} run, so it was not compared"
    elif base.status == new.status == "failed":
        yield "fails in both runs"
    elif base.error is not None or new.error is not None:
        yield f"was not measured in the {'base' if base.error is not None else 'new'} run, so it was not compared"
    else:
        if base.device and new.device and base.device.driver != new.device.driver:
            yield f"ran on another driver: {base.device.driver}, then {new.device.driver}"
        for key in sorted(base.runtime.keys() & new.runtime.keys()):
            if base.runtime[key] != new.runtime[key]:
                yield f"ran with another {key}: {base.runtime[key]}, then {new.runtime[key]}"
