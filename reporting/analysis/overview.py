"""A run's entries, related to each other and checked. It goes by the measurements, so stored runs get today's rules."""

from dataclasses import dataclass

from reporting.analysis.accuracy import choose_reference, limits_of
from reporting.analysis.checks import checks_of
from reporting.analysis.entries import STAND_INS, Entry, unique_labels
from reporting.measure.stats.race import time_ratio, took_turns
from reporting.measure.stats.speed import Speed, weights_of
from reporting.results.schema import Results


@dataclass
class Overview:
    results: Results
    entries: list[Entry]
    """Grouped by machine, then by device."""

    @property
    def weights(self) -> str:
        return weights_of(self.results)

    @property
    def stand_in(self) -> str:
        """What has to be said wherever a figure appears, unless the weights are real."""
        return STAND_INS.get(self.weights, "")

    @property
    def references(self) -> list[Entry]:
        """One for each model that has one."""
        return [entry for entry in self.entries if entry.is_reference]

    @property
    def timed(self) -> list[tuple[Entry, Speed]]:
        return [(entry, entry.speed) for entry in self.entries if entry.speed]

    @property
    def by_machine(self) -> list[list[Entry]]:
        machines = dict.fromkeys(entry.variant.machine for entry in self.entries)
        return [[entry for entry in self.entries if entry.variant.machine == machine] for machine in machines]


def overview_of(results: Results) -> Overview:
    entries = [Entry(results, index, label) for index, label in enumerate(unique_labels(results))]
    limits, by_model = limits_of(results), dict[str, list[Entry]]()
    for entry in entries:
        by_model.setdefault(entry.model.fingerprint if entry.model else "", []).append(entry)
    for siblings in by_model.values():
        reference = choose_reference(siblings, limits)
        for entry in siblings:
            entry.reference = reference
    for entry in entries:
        entry.base = _base_of(entry, entries)
        entry.checks = checks_of(entry, limits)
        _add_speed_up(entry, entries)
    places = list(dict.fromkeys((entry.variant.machine, entry.place) for entry in entries))
    entries.sort(key=lambda entry: (entry.variant.machine, places.index((entry.variant.machine, entry.place))))
    return Overview(results, entries)


def _base_of(entry: Entry, entries: list[Entry]) -> Entry | None:
    own = entry.variant
    named = [other for other in entries if other.variant.name == own.options.get("base")]
    return min(named, key=lambda e: (e.variant.run != own.run, e.variant.machine != own.machine), default=None)


def _add_speed_up(entry: Entry, entries: list[Entry]) -> None:
    """Against the first reference, or else the first variant, of those timed the same way on the same machine."""
    if entry.speed is None:
        return
    peers = [
        (peer, peer.speed)
        for peer in entries
        if peer.speed and peer.variant.machine == entry.variant.machine and peer.speed.cold == entry.speed.cold
    ]
    if len(peers) < 2:
        return
    entry.baseline, speed = min(peers, key=lambda peer: (not peer[0].is_reference, not peer[0].is_eager))
    if entry.baseline is not entry:
        entry.speed_up = time_ratio(speed, entry.speed, paired=took_turns(entry.baseline.variant, entry.variant))
