"""The geometry of the site's trend plots, which are inline SVG so that each point can be a link.

Each run has a slot of its own across the plot. Across is in percent, so that a plot can stretch; down is in pixels.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from reporting.analysis.figures import Figure
from reporting.present.figures import show
from reporting.present.site.history import CHARTED, LastingChange, PastRun, Point, Series

TOP, BOTTOM = 18, 98
# In pixels, and wider than a dot, so that a click on a dot cannot reach its neighbour.
NARROWEST_SLOT = 8
SLOTS_PER_DATE = 16
# An axis spans at least this share of its values, so that noise does not look like a trend.
LEAST_SPAN = 0.2


@dataclass(frozen=True)
class Axis:
    """The runs of one section, which all its plots share."""

    runs: list[PastRun]

    @property
    def slot(self) -> float:
        return 100 / len(self.runs)

    @property
    def least_width(self) -> int:
        return NARROWEST_SLOT * len(self.runs)

    @property
    def centres(self) -> dict[str, float]:
        return {run.id: round((index + 0.5) * self.slot, 3) for index, run in enumerate(self.runs)}

    @property
    def dates(self) -> list[tuple[float, str, PastRun]]:
        """Where each label stands, which of its ends stands there, and its run."""
        inner = range(len(self.runs) - 1 - SLOTS_PER_DATE, SLOTS_PER_DATE, -SLOTS_PER_DATE)
        between = [(round((index + 0.5) * self.slot, 3), "middle", self.runs[index]) for index in inner]
        return [(0, "start", self.runs[0]), *between, (100, "end", self.runs[-1])]


@dataclass(frozen=True)
class Dot:
    x: float
    y: float | None
    """None for a run in which the variant was not measured."""
    point: Point
    value: str


@dataclass(frozen=True)
class Mark:
    change: LastingChange
    start: tuple[float, float]
    end: tuple[float, float]


@dataclass(frozen=True)
class Trend:
    title: str
    dots: list[Dot]
    marks: list[Mark]
    ticks: list[tuple[int, str]]

    @property
    def newest(self) -> Dot:
        return next(dot for dot in reversed(self.dots) if dot.y is not None)

    @property
    def lines(self) -> list[str]:
        """The line breaks where the variant was not measured."""
        stretches = groupby(self.dots, lambda dot: dot.y is not None)
        return [" ".join(f"{dot.x},{dot.y}" for dot in dots) for measured, dots in stretches if measured]


def trends_of(series: Series, axis: Axis) -> Iterator[Trend]:
    for figure in CHARTED:
        if values := [point.values[figure] for point in series.points if figure in point.values]:
            yield _trend(series, figure, axis.centres, min(values), max(values))


def _trend(series: Series, figure: Figure, centres: dict[str, float], least: float, most: float) -> Trend:
    span = max(1.2 * (most - least), LEAST_SPAN * most) or 0.01
    low = max(0.0, (least + most - span) / 2)

    def place(point: Point, value: float) -> tuple[float, float]:
        return centres[point.run.id], round(BOTTOM - (BOTTOM - TOP) * (value - low) / span, 1)

    dots = [
        Dot(*place(point, value), point, show(figure, value))
        if (value := point.values.get(figure)) is not None
        else Dot(centres[point.run.id], None, point, "not measured")
        for point in series.points
    ]
    marks = [
        Mark(change, place(change.first, change.before), place(change.last, change.after))
        for change in series.changes
        if change.figure is figure
    ]
    ticks = [(round(BOTTOM - (BOTTOM - TOP) * share), show(figure, low + span * share)) for share in (0, 0.5, 1)]
    return Trend(series.title_of(figure), dots, marks, ticks)
