"""The geometry of the site's trend plots, which are inline SVG so that each point can be a link."""

from collections.abc import Iterator
from dataclasses import dataclass

from reporting.analysis.figures import FIGURES, Figure, title_of
from reporting.analysis.history import Point

LEFT, RIGHT, TOP, BOTTOM = 62, 272, 10, 100
# An axis spans at least this share of its values, so that noise does not look like a trend.
LEAST_SPAN = 0.2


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
    for figure in (figure for figure in FIGURES if figure.gating):
        if known := [(point, value) for point in series if (value := figure.read(point.entry)) is not None]:
            yield _trend(title_of(figure, [series[0].entry]), figure, known)


def _trend(title: str, figure: Figure, known: list[tuple[Point, float]]) -> Trend:
    least, most = min(value for _, value in known), max(value for _, value in known)
    span = max(1.2 * (most - least), LEAST_SPAN * most) or 0.01
    low = max(0.0, (least + most - span) / 2)
    show = figure.show
    dots = [
        Dot(
            x=round(LEFT + (RIGHT - LEFT) * (position + 0.5) / len(known), 1),
            y=round(BOTTOM - (BOTTOM - TOP) * (value - low) / span, 1),
            point=point,
            value=show(value),
            change=next((delta.movement for delta in point.changes if delta.figure is figure), ""),
        )
        for position, (point, value) in enumerate(known)
    ]
    return Trend(
        title, dots, [(BOTTOM, show(low)), ((TOP + BOTTOM) // 2, show(low + span / 2)), (TOP, show(low + span))]
    )
