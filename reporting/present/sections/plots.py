"""The report's plots."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview, overview_of
from reporting.analysis.ranking import contests, error_rate, frontier
from reporting.measure.stats.intervals import Estimate
from reporting.measure.stats.speed import Speed, speed_of, times_by_length
from reporting.present.canvas import (
    INK,
    LINE_INCHES,
    MUTED,
    WASH,
    Plot,
    finish,
    label_of,
    mark_of,
    new_figure,
    scale_axis,
    styled,
)
from reporting.present.palette import variant_colour
from reporting.present.sections.conditions import conditions_plot
from reporting.present.wording import listing, megabytes, milliseconds, number, percent, stand_in
from reporting.results.schema import Results

VECTOR_POINTS = 1500
# Variants this many times slower than all the others would squeeze those into a corner.
FAR_SLOWER = 3
# How far a bar may reach past the longest of the others before it is cut.
LONGEST_BAR = 1.3


@dataclass(frozen=True)
class Band:
    """Variants that share a scale of time."""

    speeds: dict[Entry, Speed]
    is_apart: bool = False


def report_figures(results: Results) -> list[Plot]:
    overview = overview_of(results)
    return [*plots_of(overview), *filter(None, [conditions_plot(overview)])]


def plots_of(overview: Overview) -> list[Plot]:
    if not overview.timed:
        return []
    with styled():
        bands = _bands(overview)
        return [plot for draw in (_stages, _trade_off, _lengths, _run_order) if (plot := draw(overview, bands))]


def _bands(overview: Overview) -> list[Band]:
    """All the variants, or the faster ones and then those that are far slower."""
    times = sorted(speed.time.value for _, speed in overview.timed)
    gap, limit = max(((slow / fast, fast) for fast, slow in pairwise(times[1:]) if fast), default=(1, 0))
    if gap < FAR_SLOWER:
        return [Band(dict(overview.timed))]
    return [
        Band({entry: speed for entry, speed in overview.timed if (speed.time.value > limit) == apart}, apart)
        for apart in (False, True)
    ]


def _stages(overview: Overview, bands: list[Band]) -> Plot:
    timed, labels = overview.timed, [label_of(entry) for entry, _ in overview.timed]
    names, lines = list(timed[0][1].stages), 1 + max(label.count("\n") for label in labels)
    pitch = 0.3 + LINE_INCHES * lines
    figure, any_cut = new_figure(0.4 + pitch * len(timed)), False
    widths = [2 if name == "Encoder" else 1.3 for name in names]
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False, width_ratios=widths)[0]
    for axes, name in zip(panels, names, strict=True):
        reach = 1000 * LONGEST_BAR * max(speed.stages[name].value for speed in bands[0].speeds.values())
        lengths = [min(1000 * speed.stages[name].value, reach) for _, speed in timed]
        for row, ((entry, speed), length) in enumerate(zip(timed, lengths, strict=True)):
            any_cut |= _bar(axes, entry, speed.stages[name], length, row * pitch)
        axes.set(title=name, xlim=(0, (1.45 if name == "Encoder" else 1.9) * max(lengths) or 1))
        axes.set_axis_off()
    for row, label in enumerate(labels):
        panels[0].text(0, row * pitch - 0.1, label, va="bottom", in_layout=False)
    panels[0].set_ylim(pitch * (len(timed) - 1) + 0.16, -0.1 - LINE_INCHES * lines)
    alt = "; ".join(
        f"{label}: {', '.join(f'{name.lower()} {milliseconds(time.value)}' for name, time in speed.stages.items())}"
        for label, (_, speed) in zip(labels, timed, strict=True)
    )
    caption = (
        "Medians in ms, with a scale for each stage. Shorter is better. "
        "A line under a bar is its 95% interval, as far as there is room."
    )
    if any_cut:
        caption += " A broken bar is cut short."
    return finish(figure, "Time by stage", caption, alt, stand_in(overview.weights))


def _bar(axes: Axes, entry: Entry, time: Estimate, length: float, height: float) -> bool:
    """Says whether it was cut short."""
    hatch, is_cut = "////" if entry.outcome == "fails" else None, length < time.value * 1000
    axes.barh(height, length, 0.15, color=variant_colour(entry.variant.name), hatch=hatch, edgecolor="white", lw=0)
    if is_cut:
        axes.plot([0.78 * length, 0.84 * length], [height + 0.08, height - 0.08], color="white", lw=3.5)
    else:
        _whisker(axes, time, height + 0.115, INK)
    place: dict[str, Any] = {"xytext": (3, 0), "textcoords": "offset points", "va": "center_baseline"}
    axes.annotate(number(time.value * 1000), (length, height), color=MUTED, in_layout=False, **place)
    return is_cut


def _trade_off(overview: Overview, bands: list[Band]) -> Plot | None:
    entries = [entry for entry, _ in overview.timed]
    measure, unit, rates = _errors(entries if overview.weights == "real" else [])
    sizes = {entry: entry.variant.size_bytes / 1e6 for entry in entries if entry.variant.size_bytes}
    costs = [(measure, unit, {entry: 100 * rate for entry, rate in rates.items()}), ("size", "MB", sizes)]
    if not (costs := [cost for cost in costs if len(cost[2]) > 1]):
        return None
    shown = [entry for entry in entries if any(entry in heights for _, _, heights in costs)]
    bands = [band for band in bands if any(entry in shown for entry in band.speeds)]
    figure = new_figure(1.1 + 1.3 * len(costs), shown)
    widths = [1 if band.is_apart else 3 for band in bands]
    grid = figure.subplots(len(costs), len(bands), sharex="col", sharey="row", squeeze=False, width_ratios=widths)
    best = [entry for field in contests(overview) if len(field) > 2 and not overview.busy for entry in frontier(field)]
    for row, (name, unit, heights) in zip(grid, costs, strict=True):
        for axes, band in zip(row, bands, strict=True):
            for entry in (entry for entry in band.speeds if entry in heights):
                _point(axes, entry, band.speeds[entry].time, heights[entry], entry in best)
            times = [speed.time.value * 1000 for entry, speed in band.speeds.items() if entry in shown]
            axes.set_xlabel(_scale_time(axes, "x", times, band, overview))
            axes.label_outer()
        scale = scale_axis(row[0], "y", [*heights.values(), 1.1 * max(heights.values())])
        row[0].set_ylabel(f"{name[0].upper()}{name[1:]} ({unit}){scale}")
    alt = "; ".join(
        f"{label_of(entry)}: {milliseconds(speed.time.value)}, {megabytes(entry.variant.size_bytes)}"
        + (f", {measure} {percent(rates[entry])}" if entry in rates else "")
        for entry, speed in overview.timed
    )
    caption = "Lower left is better. Lines are 95% intervals."
    if best:
        caption += " No other beats a ringed one in time, size and errors at once."
    if len(sizes) > 1 and (no_file := [entry.label for entry in entries if entry not in sizes]):
        caption += f" No size is drawn for {listing(no_file)}, since no file was exported."
    title = f"Speed against {listing([name for name, _, _ in costs])}"
    return finish(figure, title, caption + _apart(bands), alt, stand_in(overview.weights))


def _errors(entries: list[Entry]) -> tuple[str, str, dict[Entry, float]]:
    """WERs of different clips cannot be compared, and losses against the reference on the same clips can."""
    if any(entry.stopped_early for entry in entries):
        losses = {entry: loss.value for entry in entries if (loss := entry.loss_in(entry.recorded))}
        return "loss", "points", losses | {entry: 0.0 for entry in entries if entry.is_reference}
    rates = {entry: rate for entry in entries if (rate := error_rate(entry)) is not None}
    return "WER" if any(entry.wer is not None for entry in rates) else "disagreement", "%", rates


def _point(axes: Axes, entry: Entry, time: Estimate, height: float, ringed: bool) -> None:
    _whisker(axes, time, height, variant_colour(entry.variant.name))
    axes.plot(time.value * 1000, height, markersize=7, alpha=0.85, clip_on=False, **mark_of(entry))
    if ringed:
        axes.plot(time.value * 1000, height, "o", markersize=14, color=MUTED, fillstyle="none", mew=0.7, clip_on=False)


def _lengths(overview: Overview, bands: list[Band]) -> Plot | None:
    results = overview.results
    seconds = {clip.id: clip.seconds for clip in results.clips if not clip.condition}
    repeated = sorted((clip for clip in results.clips if clip.id in results.timed_clips), key=lambda c: c.samples)
    if len(set(seconds.values())) < 2:
        return None
    figure, panels = _stacked(overview, bands)
    crowded, everything = len(seconds) * len(overview.timed) > VECTOR_POINTS, []
    dots: dict[str, Any] = {"markersize": 2 if crowded else 4, "alpha": 0.45, "mew": 0, "rasterized": crowded}
    for axes, band in zip(panels, bands, strict=True):
        times = []
        for entry, speed in band.speeds.items():
            calls = [] if speed.encoder_only else times_by_length(results, entry.variant)
            single = [1000 * time for _, time in calls]
            axes.plot([length for length, _ in calls], single, "o", color=variant_colour(entry.variant.name), **dots)
            warm = [each for clip in repeated if (each := speed_of(results, entry.variant, clip))]
            medians = [each.time.value * 1000 for each in warm]
            axes.plot([each.clip.seconds for each in warm], medians, markersize=6, lw=1.2, zorder=3, **mark_of(entry))
            times += [*single, *medians]
        axes.set_ylabel(_scale_time(axes, "y", times, band, overview))
        everything += times
    panels[0].set_xlabel("Clip length (s)" + scale_axis(panels[0], "x", list(seconds.values())))
    alt = (
        f"Clips of {min(seconds.values()):.1f} to {max(seconds.values()):.1f} s "
        f"took from {number(min(everything))} to {number(max(everything))} ms."
    )
    caption = "Lower is better. Faint dots are single calls, often the first at their length. Solid ones are medians."
    return finish(figure, "Time against clip length", caption + _apart(bands), alt, stand_in(overview.weights))


def _run_order(overview: Overview, bands: list[Band]) -> Plot | None:
    counts = [len(speed.timings) for _, speed in overview.timed]
    if max(counts) < 2:
        return None
    figure, panels = _stacked(overview, bands)
    for axes, band in zip(panels, bands, strict=True):
        for entry, speed in band.speeds.items():
            turns: list[float] = []
            times: list[float] = []
            for turn, timing in enumerate(speed.timings):
                if turn and timing.process != speed.timings[turn - 1].process:
                    turns.append(float("nan"))
                    times.append(float("nan"))
                turns.append(turn + 1)
                times.append(speed.seconds(timing) * 1000)
            axes.plot(turns, times, markersize=4, lw=0.9, rasterized=sum(counts) > VECTOR_POINTS, **mark_of(entry))
        everything = [seconds * 1000 for speed in band.speeds.values() for seconds in speed.samples.values()]
        axes.set_ylabel(_scale_time(axes, "y", everything, band, overview))
        axes.grid(axis="x", visible=False)
    panels[0].set_xlabel("Round")
    panels[0].xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    alt = "; ".join(_range_of(entry, list(speed.samples.values())) for entry, speed in overview.timed)
    caption = "Every timed call. A line joins those of one process, and flat lines mean a steady machine."
    return finish(figure, "Samples in run order", caption + _apart(bands), alt, stand_in(overview.weights))


def _stacked(overview: Overview, bands: list[Band]) -> tuple[Figure, list[Axes]]:
    """A panel for each band, the faster one at the bottom."""
    heights = [0.7 if band.is_apart else 2.6 for band in reversed(bands)]
    figure = new_figure(sum(heights), [entry for entry, _ in overview.timed])
    panels = figure.subplots(len(bands), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    return figure, list(reversed(panels))


def _scale_time(axes: Axes, which: str, times: list[float], band: Band, overview: Overview) -> str:
    """Returns the axis's label. A band apart has only room for the ticks at its ends."""
    if not band.is_apart:
        timed = "Encoder" if overview.weights == "random" else "Inference"
        return f"{timed} time (ms){scale_axis(axes, which, times)}"
    least, most = min(times), max(times)
    ticks = [least, most] if most > 2 * least else [most]
    margin = 0.3 * max(most - least, most / 3)
    axes.set(facecolor=WASH, **{f"{which}lim": (least - margin, most + margin)})
    (axes.xaxis if which == "x" else axes.yaxis).set_ticks(ticks, [number(tick) for tick in ticks])
    return ""


def _apart(bands: list[Band]) -> str:
    slow = [entry.label for band in bands if band.is_apart for entry in band.speeds]
    return f" The grey panel has a scale of its own, for the far slower {listing(slow)}." if slow else ""


def _range_of(entry: Entry, samples: list[float]) -> str:
    return f"{label_of(entry)}: {milliseconds(min(samples))} to {milliseconds(max(samples))}"


def _whisker(axes: Axes, time: Estimate, height: float, colour: str) -> None:
    if time.low is not None and time.high is not None:
        axes.plot([time.low * 1000, time.high * 1000], [height, height], color=colour, lw=1)
