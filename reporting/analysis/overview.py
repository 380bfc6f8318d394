"""A run's entries, related to each other and checked. It goes by the measurements, so stored runs get today's rules."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

from reporting.analysis.checks import findings_of, gross_wer
from reporting.analysis.entries import Entry
from reporting.analysis.groups import Group, groups_of, split_by
from reporting.measure.stats.race import time_ratio, took_turns
from reporting.measure.stats.speed import Speed, weights_of
from reporting.results.parameters import Settings
from reporting.results.schema import Results


@dataclass
class Overview:
    results: Results
    settings: Settings
    groups: list[Group]
    entries: list[Entry]
    """Grouped by machine, then by device."""

    @property
    def weights(self) -> str:
        return weights_of(self.results)

    @property
    def references(self) -> list[Entry]:
        """One for each model that has one."""
        return [entry for entry in self.entries if entry.is_reference]

    @property
    def timed(self) -> list[tuple[Entry, Speed]]:
        return [(entry, entry.speed) for entry in self.entries if entry.speed]

    @property
    def busy(self) -> bool:
        return any(entry.busy for entry in self.entries)


def overview_of(results: Results, *, is_interim: bool = False) -> Overview:
    settings, groups = Settings.model_validate(results.params), groups_of(results.clips)
    entries = [Entry(results, index, settings, groups, is_interim) for index in range(len(results.variants))]
    _label(entries)
    for siblings in split_by(entries, lambda entry: entry.model and entry.model.fingerprint):
        reference = _reference_among(siblings)
        for entry in siblings:
            entry.reference = reference
    for entry in entries:
        entry.base = _base_of(entry, entries)
        entry.findings = findings_of(entry)
        _add_speed_up(entry, entries)
    lossy = Counter(e.variant.machine for e in entries if e.variant.export and e.outcome != "fails" and e.disagreement)
    for entry in entries:
        entry.lossy_exports = lossy[entry.variant.machine]
    by_place = chain.from_iterable(split_by(entries, lambda entry: (entry.variant.machine, entry.place)))
    return Overview(results, settings, groups, sorted(by_place, key=lambda entry: entry.variant.machine))


def _label(entries: list[Entry]) -> None:
    seen: Counter[str] = Counter()
    for entry in entries:
        name = entry.variant.name
        elsewhere = any(other.variant.name == name and other.place != entry.place for other in entries)
        label = f"{name} on {entry.place}" if elsewhere else name
        seen[label] += 1
        entry.label = label if seen[label] == 1 else f"{label} ({seen[label]})"


def _reference_among(entries: list[Entry]) -> Entry | None:
    """Of one model's variants: the eager fp32 one, or else the fp32 one least likely to be under test."""

    def suspicion(entry: Entry) -> tuple[int, ...]:
        options, device = entry.options, entry.variant.device
        on_cpu = device is not None and device.kind == "cpu"
        # Merged runs may each have their own eager model, and may have stopped at different clips.
        heard = len(entry.variant.transcripts) if entry.is_eager else 0
        return not entry.is_eager, bool(options.base), bool(options.program), not on_cpu, -heard

    def is_sound(entry: Entry) -> bool:
        variant = entry.variant
        if variant.error is not None or not variant.transcripts or variant.non_finite_clips:
            return False
        return entry.is_eager or (gross := gross_wer(entry)) is None or gross.outcome != "fails"

    candidates = [entry for entry in entries if entry.is_fp32 and not entry.is_experiment]
    return next(filter(is_sound, sorted(candidates, key=suspicion)), None)


def _base_of(entry: Entry, entries: list[Entry]) -> Entry | None:
    own = entry.variant
    named = [other for other in entries if other.variant.name == entry.options.base]
    return min(named, key=lambda e: (e.variant.run != own.run, e.variant.machine != own.machine), default=None)


def _add_speed_up(entry: Entry, entries: list[Entry]) -> None:
    """Against the first reference, or else the first variant, of those timed the same way on the same machine."""
    if entry.speed is None or entry.busy:
        return
    peers = [
        (peer, peer.speed)
        for peer in entries
        if peer.speed and not peer.busy
        if (peer.variant.machine, peer.speed.cold) == (entry.variant.machine, entry.speed.cold)
    ]
    if len(peers) < 2:
        return
    entry.baseline, speed = min(peers, key=lambda peer: (not peer[0].is_reference, not peer[0].is_eager))
    if entry.baseline is not entry:
        entry.speed_up = time_ratio(speed, entry.speed, paired=took_turns(entry.baseline.variant, entry.variant))
