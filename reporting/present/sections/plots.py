"""The report's plots."""

from math import sqrt
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview, overview_of
from reporting.analysis.ranking import contests, error_rate, frontier
from reporting.analysis.wording import megabytes, milliseconds, number, percent
from reporting.present.canvas import INK, MUTED, Plot, finish, label_of, mark_of, new_figure, scale_axis, styled
from reporting.present.palette import colour_of
from reporting.results import Results
from reporting.stats.intervals import Estimate
from reporting.stats.speed import speed_of

VECTOR_POINTS = 1500


def report_figures(results: Results) -> list[Plot]:
    return plots_of(overview_of(results))


def plots_of(overview: Overview) -> list[Plot]:
    if not overview.timed:
        return []
    with styled():
        return [plot for draw in (_stages, _trade_off, _lengths, _run_order) if (plot := draw(overview))]


def _stages(overview: Overview) -> Plot:
    timed = overview.timed
    stages = [speed.stages for _, speed in timed]
    figure = new_figure(max(2.0, 1.0 + 0.36 * len(timed)))
    widths = [2 if name == "Encoder" else 1.15 for name in stages[0]]
    panels = figure.subplots(1, len(widths), sharey=True, squeeze=False, width_ratios=widths)[0]
    for axes, name in zip(panels, stages[0], strict=True):
        reach = [1000 * min(each[name].high or each[name].value, 3 * each[name].value) for each in stages]
        for row, (entry, _) in enumerate(timed):
            time = stages[row][name]
            hatch = "////" if entry.outcome == "fails" else None
            axes.barh(row, time.value * 1000, 0.56, color=colour_of(entry.index), hatch=hatch, edgecolor="white", lw=0)
            _whisker(axes, time, row, INK)
            offset = {"xytext": (3, 0), "textcoords": "offset points"}
            text = axes.annotate(number(time.value * 1000), (reach[row], row), va="center", fontsize=8, **offset)
            text.set_in_layout(False)
        axes.set(title=name.replace("Preprocessing", "Features"), xlabel="ms", xticks=[])
        axes.set_xlim(0, (1.4 if name == "Encoder" else 1.9) * max(reach) or 1)
        axes.grid(visible=False)
        axes.spines["bottom"].set_visible(False)
    panels[0].set_yticks(range(len(timed)), [label_of(entry, "\n") for entry, _ in timed], color=INK, fontsize=8.5)
    panels[0].invert_yaxis()
    alt = "; ".join(
        f"{label_of(entry)}: {', '.join(f'{name.lower()} {milliseconds(time.value)}' for name, time in each.items())}"
        for (entry, _), each in zip(timed, stages, strict=True)
    )
    caption = "Medians, with 95% intervals drawn up to three times the median. Each stage has its own scale."
    return finish(figure, "Time by stage", caption, alt, overview.stand_in)


def _trade_off(overview: Overview) -> Plot | None:
    rates = {entry: error_rate(entry) for entry, _ in overview.timed if overview.weights == "real"}
    by_errors = bool(rates) and None not in rates.values()
    measure = "WER" if any(entry.wer is not None for entry in rates) else "Disagreement"
    heights = {
        entry: 100 * (rates[entry] or 0) if by_errors else (entry.variant.size_bytes or 0) / 1e6
        for entry, _ in overview.timed
        if by_errors or entry.variant.size_bytes
    }
    if not heights:
        return None
    figure = new_figure(2.9, list(heights))
    axes, speeds = figure.subplots(), dict(overview.timed)
    largest = max(entry.variant.size_bytes or 1 for entry in heights)
    best = [entry for field in contests(overview) if len(field) > 2 for entry in frontier(field)]
    for entry in sorted(heights, key=lambda entry: -(entry.variant.size_bytes or 0)):
        size = max(5.0, 20 * sqrt((entry.variant.size_bytes or 0) / largest)) if by_errors else 8
        point = speeds[entry].time.value * 1000, heights[entry]
        _whisker(axes, speeds[entry].time, heights[entry], colour_of(entry.index))
        axes.plot(*point, markersize=size, alpha=0.85, clip_on=False, **mark_of(entry))
        if entry in best:
            axes.plot(*point, "o", markersize=size * 1.3 + 5, color=MUTED, fillstyle="none", mew=0.7, clip_on=False)
    axes.set_xlabel(_time_label(overview) + scale_axis(axes, "x", [speeds[e].time.value * 1000 for e in heights]))
    scale = scale_axis(axes, "y", [*heights.values(), 1.1 * max(heights.values())])
    axes.set_ylabel((f"{measure} (%)" if by_errors else "Size (MB)") + scale)
    alt = "; ".join(
        f"{label_of(entry)}: {milliseconds(speeds[entry].time.value)}, {megabytes(entry.variant.size_bytes)}"
        + (f", {percent(rates[entry])}" if by_errors else "")
        for entry in heights
    )
    caption = (
        "Lower left is better." + " Marker area is file size." * by_errors + " Rings mark the frontier." * bool(best)
    )
    title = f"Speed against {measure.replace('Dis', 'dis')} and size" if by_errors else "Speed against size"
    return finish(figure, title, caption, alt, overview.stand_in)


def _lengths(overview: Overview) -> Plot | None:
    results = overview.results
    seconds = {clip.id: clip.seconds for clip in results.clips}
    repeated = sorted((clip for clip in results.clips if clip.id in results.timed_clips), key=lambda c: c.samples)
    if len(set(seconds.values())) < 2:
        return None
    figure = new_figure(2.9, [entry for entry, _ in overview.timed])
    axes, times = figure.subplots(), []
    crowded = len(seconds) * len(overview.timed) > VECTOR_POINTS
    for entry, speed in overview.timed:
        calls = [timing for timing in entry.variant.timings if timing.phase == "corpus" and timing.clip in seconds]
        single = [speed.seconds(timing) * 1000 for timing in calls]
        dots: dict[str, Any] = {"markersize": 2 if crowded else 4, "alpha": 0.45, "mew": 0, "rasterized": crowded}
        axes.plot([seconds[timing.clip] for timing in calls], single, "o", color=colour_of(entry.index), **dots)
        warm = [each for clip in repeated if (each := speed_of(results, entry.variant, clip))]
        medians = [each.time.value * 1000 for each in warm]
        axes.plot([each.clip.seconds for each in warm], medians, markersize=6, lw=1.2, zorder=3, **mark_of(entry))
        times += [*single, *medians]
    axes.set_xlabel("Clip length (s)" + scale_axis(axes, "x", list(seconds.values())))
    axes.set_ylabel(_time_label(overview) + scale_axis(axes, "y", times))
    alt = (
        f"Clips of {min(seconds.values()):.1f} to {max(seconds.values()):.1f} s "
        f"took from {number(min(times))} to {number(max(times))} ms."
    )
    caption = "Faint dots are single calls, often the first at their length. Solid markers are medians of repeats."
    return finish(figure, "Time against clip length", caption, alt, overview.stand_in)


def _run_order(overview: Overview) -> Plot:
    figure = new_figure(2.9, [entry for entry, _ in overview.timed])
    axes = figure.subplots()
    crowded = sum(len(speed.timings) for _, speed in overview.timed) > VECTOR_POINTS
    for entry, speed in overview.timed:
        turns: list[float] = []
        times: list[float] = []
        for turn, timing in enumerate(speed.timings):
            if turn and timing.process != speed.timings[turn - 1].process:
                turns.append(float("nan"))
                times.append(float("nan"))
            turns.append(turn + 1)
            times.append(speed.seconds(timing) * 1000)
        axes.plot(turns, times, markersize=4, lw=0.9, rasterized=crowded, **mark_of(entry))
    everything = [seconds * 1000 for _, speed in overview.timed for seconds in speed.samples.values()]
    axes.set(xlabel="Round", ylabel=_time_label(overview) + scale_axis(axes, "y", everything))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(axis="x", visible=False)
    alt = "; ".join(_range_of(entry, list(speed.samples.values())) for entry, speed in overview.timed)
    caption = "Every timed sample. A line joins those of one process."
    return finish(figure, "Samples in run order", caption, alt, overview.stand_in)


def _range_of(entry: Entry, samples: list[float]) -> str:
    return f"{label_of(entry)}: {milliseconds(min(samples))} to {milliseconds(max(samples))}"


def _whisker(axes: Axes, time: Estimate, height: float, colour: str) -> None:
    if time.low is not None and time.high is not None:
        axes.plot([time.low * 1000, min(time.high, 3 * time.value) * 1000], [height, height], color=colour, lw=1)


def _time_label(overview: Overview) -> str:
    return "Encoder time (ms)" if overview.weights == "random" else "Inference time (ms)"
