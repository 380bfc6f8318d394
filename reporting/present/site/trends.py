"""The geometry of the site's trend plots, which are inline SVG so that each point can be a link."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from reporting.analysis.gate import UNITS, Metrics
from reporting.analysis.history import Point

LEFT, RIGHT, TOP, BOTTOM = 62, 272, 10, 100
# An axis spans at least this share of its values, so that noise does not look like a trend.
LEAST_SPAN = 0.2
MEASURES: dict[str, tuple[str, Callable[[Metrics], float | None]]] = {
    "latency": ("Inference time", lambda metrics: metrics.speed.time.value if metrics.speed else None),
    "size": ("Size", lambda metrics: metrics.size),
    "memory": ("Peak memory", lambda metrics: metrics.memory),
    "WER": ("WER", lambda metrics: metrics.wer),
}


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    point: Point
    value: str
    change: str


@dataclass(frozen=True)
class Trend:
    title: str
    dots: list[Dot]
    ticks: list[tuple[int, str]]


def trends_of(series: list[Point]) -> Iterator[Trend]:
    for metric, (title, measure) in MEASURES.items():
        known = [(point, value) for point in series if (value := measure(point.metrics)) is not None]
        if known:
            encoder_only = metric == "latency" and any(p.metrics.speed and p.metrics.speed.encoder_only for p in series)
            yield _trend("Encoder time" if encoder_only else title, metric, known)


def _trend(title: str, metric: str, known: list[tuple[Point, float]]) -> Trend:
    least, most = min(value for _, value in known), max(value for _, value in known)
    span = max(1.2 * (most - least), LEAST_SPAN * most) or 0.01
    low = max(0.0, (least + most - span) / 2)
    show = UNITS[metric]
    dots = [
        Dot(
            x=round(LEFT + (RIGHT - LEFT) * (position + 0.5) / len(known), 1),
            y=round(BOTTOM - (BOTTOM - TOP) * (value - low) / span, 1),
            point=point,
            value=show(value),
            change=next((delta.outcome for delta in point.changes if delta.metric == metric), ""),
        )
        for position, (point, value) in enumerate(known)
    ]
    return Trend(
        title, dots, [(BOTTOM, show(low)), ((TOP + BOTTOM) // 2, show(low + span / 2)), (TOP, show(low + span))]
    )
