"""Where to look when a variant regresses: the settings, layers, operators and stages that changed against its base."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from reporting.analysis.comparability import setting_differences
from reporting.analysis.entries import Entry
from reporting.analysis.figures import TIME
from reporting.analysis.findings import Delta, Faults, Finding, Limit
from reporting.backends.registry import runs_on_executorch
from reporting.results.schema import Clip, Export, Profile

# A stage or an operator is named if it accounts for this much of the added time.
LEAST_SHARE = 0.1

Times = dict[str, tuple[float, float]]
"""Seconds before and after, by name."""


@dataclass(frozen=True)
class Move:
    """How the partition of one method changed."""

    method: str
    left: Counter[str]
    """The operators that now run outside the delegate."""
    entered: Counter[str]
    delegate_calls: tuple[int, int]


@dataclass
class Cause:
    entry: Entry
    misheard: Clip | None = None
    """The clip to diagnose it on."""
    settings: dict[str, tuple[str, str]] = field(default_factory=dict)
    same_program: bool = False
    moves: list[Move] = field(default_factory=list)
    stages: Times = field(default_factory=dict)
    operators: Times = field(default_factory=dict)


def cause_of(entry: Entry, base: Entry | None, findings: list[Finding]) -> Cause:
    cause = Cause(entry, misheard_clip(entry))
    changes = [finding for finding in findings if isinstance(finding, Delta)]
    if base is None or not changes:
        return cause
    before, after = base.variant, entry.variant
    cause.settings = setting_differences(base, entry)
    if before.export and after.export:
        cause.same_program = before.export.sha256 == after.export.sha256
        cause.moves = [] if cause.same_program else list(_moves(before.export, after.export))
    if base.speed and entry.speed and any(delta.figure is TIME and delta.outcome == "fails" for delta in changes):
        was, now = ({name: time.value for name, time in side.stages.items()} for side in (base.speed, entry.speed))
        cause.stages = _largest_rises(was, now)
        if before.profile and after.profile and before.profile.operators:
            cause.operators = _largest_rises(_by_operator(before.profile), _by_operator(after.profile))
    return cause


def misheard_clip(entry: Entry) -> Clip | None:
    """If its words fail a check: the shortest clip that it hears differently from its base, or from the reference."""

    def is_of_words(finding: Finding) -> bool:
        return isinstance(finding, Faults | Limit) or (isinstance(finding, Delta) and finding.rate is not None)

    if not any(finding.outcome == "fails" and is_of_words(finding) for finding in entry.findings):
        return None
    heard, other = entry.variant.transcripts, entry.base or entry.reference
    expected = other.variant.transcripts if other and other is not entry else {}
    wrong = [
        clip
        for clip in entry.recorded.clips
        if clip.id in entry.variant.non_finite_clips or (clip.id in heard and heard[clip.id] != expected.get(clip.id))
    ]
    return min(wrong, key=lambda clip: clip.samples, default=None)


def can_be_diagnosed(entry: Entry) -> bool:
    """Only an ExecuTorch program that is exported here can be taken apart."""
    return runs_on_executorch(entry.variant.backend) and not entry.options.program


def _moves(before: Export, after: Export) -> Iterator[Move]:
    earlier = {method.name: method for method in before.methods}
    # The encoder does nearly all of the work.
    for method in sorted(after.methods, key=lambda method: method.name != "encoder"):
        if old := earlier.get(method.name):
            was, now = Counter(old.cpu_operators), Counter(method.cpu_operators)
            calls = sum(old.delegates.values()), sum(method.delegates.values())
            if was != now or calls[0] != calls[1]:
                yield Move(method.name, now - was, was - now, calls)


def _by_operator(profile: Profile) -> dict[str, float]:
    seconds: dict[str, float] = {}
    for each in profile.operators:
        seconds[each.operator] = seconds.get(each.operator, 0.0) + each.seconds
    return seconds


def _largest_rises(was: dict[str, float], now: dict[str, float]) -> Times:
    rises = {name: rise for name in now if (rise := now[name] - was.get(name, 0.0)) > 0}
    ranked = sorted(rises, key=lambda name: -rises[name])
    named = ranked[:1] + [name for name in ranked[1:] if rises[name] >= LEAST_SHARE * sum(rises.values())]
    return {name: (was.get(name, 0.0), now[name]) for name in named}
