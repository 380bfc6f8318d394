"""Numbers, lists and names as the checks and the report write them."""

import re
from collections.abc import Callable, Iterable, Sequence
from math import ceil, floor, isclose, log10
from typing import NamedTuple

from reporting.analysis.entries import Entry, Hardware
from reporting.analysis.groups import Group
from reporting.config.conditions import SCALES
from reporting.measure.stats.intervals import CONFIDENCE, Estimate
from reporting.results.schema import Device, Disturbance

ABSENT = "–"
INTERVALS = "Intervals are 95%, unless they name another level."
SMALLEST_SHOWN = 0.0001
REASON_LENGTH = 220
# When one end of a ratio's interval is this many times the other, its numbers only mislead.
TOO_WIDE = 5
STAND_INS = {"tiny": "tiny stand-in model", "random": "random weights, encoder only"}
DEVICE_KINDS = {
    "cpu": "CPU",
    "gpu": "hardware GPU",
    "software": "software renderer, not a GPU",
    "unproven": "device unproven",
}
# A label, the cause, and what to do about it.
_DISTURBANCES: dict[Disturbance, tuple[str, str, str]] = {
    "cpu": ("busy CPU", "other processes were using the machine", "Run it again on an idle machine."),
    "gpu": ("busy GPU", "another process was computing on the GPU", "Run it again on an idle GPU."),
    "heat": ("throttled", "the phone was throttled by heat", "Let the phone cool down, and run it again."),
    "unwatched": ("load unknown", "other load could not be watched", "Install psutil there, and measure again."),
}


def number(value: float | None) -> str:
    """Three significant digits, and never an exponent."""
    if value is None:
        return ABSENT
    if 0 < value < SMALLEST_SHOWN:
        return f"<{SMALLEST_SHOWN}"
    rounded = float(f"{value:.3g}")
    decimals = max(0, 2 - floor(log10(abs(rounded)))) if 0 < abs(rounded) < 100 else 0
    return f"{value:,.{min(decimals, 4)}f}"


def roughly(amount: int) -> int:
    """Up, to two significant digits."""
    step: int = 10 ** max(0, len(str(amount)) - 2)
    return ceil(amount / step) * step


def milliseconds(seconds: float | None) -> str:
    return ABSENT if seconds is None else f"{number(seconds * 1000)} ms"


def duration(seconds: float | None) -> str:
    if seconds is None or seconds < 1:
        return milliseconds(seconds)
    return f"{number(seconds)} s" if seconds < 600 else f"{seconds / 60:,.0f} min"


def megabytes(size: float | None) -> str:
    return ABSENT if size is None else f"{number(size / 1e6)} MB"


def millinats(nats: float | None) -> str:
    return ABSENT if nats is None else f"{number(nats * 1000)} mnat"


def percent(fraction: float | None, decimals: int = 2) -> str:
    return ABSENT if fraction is None else f"{fraction * 100:.{decimals}f}%"


def signed(value: float, decimals: int) -> str:
    return f"{value:+z,.{decimals}f}".replace("-", "−")


def change(fraction: float) -> str:
    return f"{signed(fraction * 100, 1)}%"


def bare_points(fraction: float) -> str:
    return signed(fraction * 100, 2)


def points(fraction: float) -> str:
    return f"{bare_points(fraction)} points"


def count(amount: int, noun: str, *, signed: bool = False) -> str:
    plural = "" if abs(amount) == 1 else "es" if noun.endswith("s") else "s"
    digits = f"{amount:+,}" if signed else f"{amount:,}"
    return f"{digits.replace('-', '−')} {noun}{plural}"


def interval(estimate: Estimate, show: Callable[[float], str], joiner: str = "–") -> str:
    if estimate.low is None or estimate.high is None:
        return "no interval"
    return f"{show(estimate.low)}{joiner}{show(estimate.high)}{_level(estimate)}"


def _level(estimate: Estimate) -> str:
    """An interval that was looked at more than once is wider, and says so."""
    return "" if isclose(estimate.confidence, CONFIDENCE) else f" at {100 * estimate.confidence:.3g}%"


def is_too_wide(estimate: Estimate) -> bool:
    return estimate.low is not None and estimate.high is not None and estimate.high > TOO_WIDE * estimate.low


def ratio_interval(ratio: Estimate, show: Callable[[float], str], joiner: str = "–") -> str:
    if ratio.low is None or ratio.high is None or not is_too_wide(ratio):
        return interval(ratio, show, joiner)
    if ratio.excludes(1):
        return (f"at least {show(ratio.low)}" if ratio.above(1) else f"at most {show(ratio.high)}") + _level(ratio)
    return "too noisy to tell"


def time_interval(time: Estimate) -> str:
    if is_too_wide(time):
        return "too noisy for an interval"
    return interval(time, lambda seconds: number(seconds * 1000))


def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def about(subject: str, text: str) -> str:
    return f"{subject}: {text}" if subject else text


def split_first_sentence(text: str) -> tuple[str, str]:
    first, *rest = re.split(r"(?<=[.?!]) ", text, maxsplit=1)
    return first, "".join(rest)


def gist(warning: str) -> tuple[str, str]:
    """A long one's first sentence, and the rest."""
    return split_first_sentence(warning) if len(warning) > REASON_LENGTH else (warning, "")


def brief(message: str) -> str:
    """The first line of a message, as a sentence that fits the verdict."""
    line = (message.strip().splitlines() or ["No cause was recorded"])[0].rstrip(":")
    if len(line) > REASON_LENGTH:
        # The cause may follow a long list of variants, so both ends stay.
        start, end = line[: REASON_LENGTH // 2], line[-REASON_LENGTH // 2 :]
        line = f"{start.rsplit(' ', 1)[0]} … {end.split(' ', 1)[-1]}"
    return sentence(line)


def listing(items: Sequence[str], most: int = 3) -> str:
    """One item beyond `most` is named too, since that is no longer than counting it."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most + 1 else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def stand_in(weights: str) -> str:
    """What has to be said wherever a figure appears, unless the weights are real."""
    return STAND_INS.get(weights, "")


class Disturbed(NamedTuple):
    label: str
    cause: str
    remedy: str


def disturbance(entries: Iterable[Entry]) -> Disturbed:
    """What spoilt their times. Empty if nothing did."""
    kinds: dict[Disturbance, None] = {
        kind: None for e in entries if e.busy for kind in e.variant.disturbances or ["cpu"]
    }
    labels, causes, remedies = ([_DISTURBANCES[kind][part] for kind in kinds] for part in range(3))
    cause = " and ".join(causes)
    return Disturbed(", ".join(labels), cause[:1].upper() + cause[1:], " ".join(remedies))


def caveat(entry: Entry) -> str:
    """What has to be said wherever a variant's figures appear."""
    labels = {
        "software renderer": entry.software,
        "cold": entry.speed and entry.speed.cold,
        disturbance([entry]).label: entry.busy,
        "simulation": entry.variant.simulated,
        "experiment": entry.is_experiment,
    }
    return ", ".join(label for label, applies in labels.items() if applies)


def device_name(device: Device) -> str:
    return f"{device.name} ({DEVICE_KINDS[device.kind]})"


def hardware(found: Hardware) -> str:
    device = f"{found.device} (software)" if found.software else found.device
    host = found.cpu and f"{found.cpu}, {count(found.cores, 'core')}"
    return " with ".join(filter(None, [None if device == found.cpu else device, host])) or "an unknown device"


def condition_name(group: Group) -> str:
    """A group's name, with a condition's level."""
    scale = SCALES.get(group.name)
    return f"{group.name} {group.level:g} {scale.unit.split()[0]}" if scale and group.level is not None else group.name


def group_name(group: Group) -> str:
    return condition_name(group) if group.kind == "condition" else f"{group.kind} {group.name}"


def within(name: str, group: Group | None) -> str:
    return f"{name} in {group_name(group)}" if group and group.kind != "all" else name
