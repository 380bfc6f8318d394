"""Where to look when a variant regresses: the layer, the operators and the stage that changed against its base."""

import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from reporting.analysis.accuracy import accuracy_checks, limits_of
from reporting.analysis.checks import base_deltas
from reporting.analysis.deltas import Delta
from reporting.analysis.entries import Entry
from reporting.analysis.figures import TIME
from reporting.analysis.wording import count, listing, milliseconds, percent
from reporting.backends.executorch.delegate import Delegate
from reporting.backends.registry import backend_named
from reporting.measure.stats.speed import Speed
from reporting.results.schema import Clip, Diagnosis, Export, Method, Profile

MOST_NAMED = 4
# A stage or an operator is named if it accounts for this much of the added time.
LEAST_SHARE = 0.1
LOOK_CLOSER = "To see every layer, run:"


@dataclass(frozen=True)
class Cause:
    subject: str
    sentences: list[str]
    """Operators and parameters are in backticks. They hold no text of the user's."""
    command: str = ""
    """The `diagnose` command, where the words are wrong."""

    def __str__(self) -> str:
        return " ".join([f"{self.subject}:", *self.sentences, *([LOOK_CLOSER, self.command] if self.command else [])])


def cause_of(entry: Entry) -> Cause | None:
    """For a variant that did not pass, against its `base` in the same run."""
    if entry.outcome == "holds":
        return None
    changes, clip = base_deltas(entry), misheard_clip(entry)
    sentences = list(_departures(entry.variant.diagnosis)) if clip and entry.variant.diagnosis else []
    if entry.base and changes:
        sentences += what_changed(entry.base, entry, changes)
    command = _diagnose_command(entry, clip) if clip and can_be_diagnosed(entry) else ""
    return Cause(entry.label, sentences, command) if sentences or command else None


def what_changed(base: Entry, new: Entry, changes: list[Delta]) -> Iterator[str]:
    before, after = base.variant, new.variant
    if before.export and after.export:
        yield from _programs(before.export, after.export)
    slower = any(delta.figure is TIME and delta.outcome == "fails" for delta in changes)
    if slower and base.speed and new.speed:
        yield from _stages(base.speed, new.speed)
        if before.profile and after.profile:
            yield from _operator_times(before.profile, after.profile)


def misheard_clip(entry: Entry) -> Clip | None:
    """If its words fail a check: the shortest clip that it hears differently from its base, or from the reference."""
    variant, other = entry.variant, entry.base or entry.reference
    if entry.outcome != "fails" or variant.error is not None:
        return None
    outcomes = [check.outcome for check in accuracy_checks(entry, limits_of(entry.results))]
    if "fails" not in outcomes + [delta.outcome for delta in base_deltas(entry) if not delta.is_relative]:
        return None
    expected = other.variant.transcripts if other and other is not entry else {}
    wrong = [
        clip
        for clip in entry.results.clips
        if clip.id in variant.non_finite_clips or variant.transcripts.get(clip.id) != expected.get(clip.id)
    ]
    return min(wrong, key=lambda clip: clip.samples, default=None)


def can_be_diagnosed(entry: Entry) -> bool:
    """Only an ExecuTorch program that is exported here can be taken apart."""
    return isinstance(backend_named(entry.variant.backend), Delegate) and not entry.variant.options.get("program")


def _departures(diagnosis: Diagnosis) -> Iterator[str]:
    if not diagnosis.departures:
        yield "Run layer by layer, every stage matches PyTorch with the same quantization."
        return
    (stage, distance), *later = diagnosis.departures.items()
    how = "its output is not finite" if distance is None else f"its output is {percent(distance, 1)} away"
    also = f" So {'do' if later[1:] else 'does'} {listing([name for name, _ in later])}." if later else ""
    yield f"The first stage that departs from PyTorch is {stage}: given the same input, {how}.{also}"


def _programs(before: Export, after: Export) -> Iterator[str]:
    if before.sha256 == after.sha256:
        yield "Both sides ran the same program, byte for byte, so the export is not the cause."
        return
    earlier = {method.name: method for method in before.methods}
    # The encoder does nearly all of the work.
    for method in sorted(after.methods, key=lambda method: method.name != "encoder"):
        if method.name in earlier and (moves := list(_moves(earlier[method.name], method))):
            yield f"In {_code(method.name)}, {'; '.join(moves)}."


def _moves(before: Method, after: Method) -> Iterator[str]:
    was, now = Counter(before.cpu_operators), Counter(after.cpu_operators)
    if left := now - was:
        yield f"{_operators(left)} now {'run' if len(left) > 1 else 'runs'} on the CPU, outside the delegate"
    if entered := was - now:
        yield f"{_operators(entered)} no longer {'run' if len(entered) > 1 else 'runs'} outside the delegate"
    calls, earlier = sum(after.delegates.values()), sum(before.delegates.values())
    if calls != earlier:
        yield f"it makes {count(calls, 'delegate call')} where the base makes {earlier:,}"


def _operators(counts: Counter[str]) -> str:
    """Those that compute come first. The copies and size arithmetic around them only follow them out of a delegate."""

    def follows(name: str) -> bool:
        return not name.startswith("aten::") or name.endswith(("_copy", "::clone", "::sym_size"))

    ranked = sorted(counts, key=lambda name: (follows(name), -counts[name], name))
    return listing([f"{_code(name)} ×{counts[name]:,}" for name in ranked], MOST_NAMED)


def _stages(before: Speed, after: Speed) -> Iterator[str]:
    earlier = before.stages
    times = {name: (earlier[name].value, now.value) for name, now in after.stages.items() if name in earlier}
    if grown := _largest_rises(times):
        named = [f"{'the ' * (name == 'Encoder')}{name.lower()} {_from_to(*times[name])}" for name in grown]
        yield f"The added time is in {listing(named)}."


def _operator_times(before: Profile, after: Profile) -> Iterator[str]:
    was, now = (_seconds_by_operator(profile) for profile in (before, after))
    times = {name: (was.get(name, 0.0), seconds) for name, seconds in now.items()}
    if was and (grown := _largest_rises(times)):
        named = [f"{_code(name)} {_from_to(*times[name])}" for name in grown[:MOST_NAMED]]
        yield f"In one traced call, the time rose most in {listing(named, MOST_NAMED)}."


def _seconds_by_operator(profile: Profile) -> dict[str, float]:
    seconds: dict[str, float] = {}
    for each in profile.operators:
        seconds[each.operator] = seconds.get(each.operator, 0.0) + each.seconds
    return seconds


def _largest_rises(times: dict[str, tuple[float, float]]) -> list[str]:
    rises = {name: now - was for name, (was, now) in times.items() if now > was}
    ranked = sorted(rises, key=lambda name: -rises[name])
    return ranked[:1] + [name for name in ranked[1:] if rises[name] >= LEAST_SHARE * sum(rises.values())]


def _from_to(was: float, now: float) -> str:
    return f"({milliseconds(was)} to {milliseconds(now)})"


def _code(name: str) -> str:
    return f"`{name.replace('`', '')}`"


def _diagnose_command(entry: Entry, clip: Clip) -> str:
    """The run's own command, so that it works from the folder where that ran. A notebook's run has only its file."""
    try:
        _, _, profile, *options = shlex.split(entry.results.command)
    except ValueError:
        profile, options = "params.yaml", []
    overrides = [word for flag, pair in pairwise(options) if flag == "-p" for word in (flag, pair)]
    words = ["parakeet-report", "diagnose", profile, *overrides, "--variant", entry.variant.name, "--clip", clip.id]
    return shlex.join(words)
