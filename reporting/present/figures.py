"""A figure's values, changes and meaning, in words."""

from collections.abc import Callable

from reporting.analysis.entries import Entry
from reporting.analysis.figures import TIME, Figure, Unit
from reporting.analysis.findings import Delta
from reporting.present import wording

_FORMATS: dict[Unit, Callable[[float], str]] = {
    "number": wording.number,
    "count": "{:,.0f}".format,
    "bytes": wording.megabytes,
    "time": wording.milliseconds,
    "duration": wording.duration,
    "share": wording.percent,
    "nats": wording.millinats,
}


def show(figure: Figure, value: float | None) -> str:
    return wording.ABSENT if value is None else _FORMATS[figure.unit](value)


def show_change(figure: Figure, value: float) -> str:
    if not figure.is_absolute:
        return wording.change(value)
    if figure.unit == "share":
        return wording.points(value)
    return f"{'−' if value < 0 else '+'}{show(figure, abs(value))}"


def spread_of(delta: Delta) -> str:
    """Empty for a figure that is counted and not estimated."""
    if delta.change is None or delta.change.low == delta.change.high:
        return ""
    if delta.figure.is_absolute:
        return wording.interval(delta.change, wording.bare_points, " to ")
    return wording.ratio_interval(delta.change - -1, lambda ratio: wording.change(ratio - 1), " to ")


def metric_of(delta: Delta) -> str:
    assert delta.figure.gating
    return wording.within(delta.figure.gating.metric, delta.group)


def explanation(figure: Figure) -> str:
    return f"{figure.meaning}. {figure.better.capitalize()} is better."


def title_of(figure: Figure, entries: list[Entry]) -> str:
    """Random weights are never decoded, so only their encoder is timed."""
    encoder_only = any(entry.speed and entry.speed.encoder_only for entry in entries)
    return "Encoder time" if figure is TIME and encoder_only else figure.title
