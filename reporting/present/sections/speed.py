"""The tables beneath the plots of speed."""

from reporting.analysis.figures import FIGURES, TIME
from reporting.analysis.overview import Overview
from reporting.analysis.ranking import Ranking
from reporting.measure.stats.race import Place
from reporting.measure.stats.speed import speed_of
from reporting.present.figures import explanation
from reporting.present.sections.headline import figure_cell, time_cell
from reporting.present.tables import Cell, Table, Tone, name_cell, table
from reporting.present.wording import ABSENT, INTERVALS, count, number, ratio_interval

PLACES: dict[Place, Tone] = {"slower": "muted", "tied": "good", "undecided": "warn"}


def race_table(rankings: list[Ranking]) -> Table:
    """The comparisons that name the winner."""
    rows: list[list[str | Cell]] = []
    for ranking in (each for each in rankings if each.rivals and not each.busy):
        rows.append([name_cell(ranking.leader), time_cell(ranking.speed), "", Cell("lowest time", tone="good")])
        for rival in ranking.rivals:
            ratio = Cell(f"{number(rival.ratio.value)}×", ratio_interval(rival.ratio, number))
            place = Cell(rival.place, tone=PLACES[rival.place])
            rows.append([name_cell(rival.entry), figure_cell(TIME, rival.entry), ratio, place])
    caption = "Each variant's turns are paired with the fastest one's, which cancels what slowed both."
    return table(
        "Which is fastest", ["Variant", "Median", "Time over the lowest", "Outcome"], rows, f"{caption} {INTERVALS}"
    )


def timing_table(overview: Overview) -> Table:
    timed = [entry for entry, _ in overview.timed]
    figures = [f for f in FIGURES if f.table == "timing" and any(f.read(entry) is not None for entry in timed)]
    rows = [
        [
            name_cell(entry),
            Cell(f"{len(speed.timings):,}", count(speed.processes, "process")),
            *(figure_cell(figure, entry) for figure in (TIME, *figures)),
        ]
        for entry, speed in overview.timed
    ]
    caption = "The median leaves out first calls. A variant has more samples if a comparison needed them."
    header = ["Variant", "Samples", "Median", *(each.title for each in figures)]
    return table("Warm and cold", header, rows, caption, terms={each.title: explanation(each) for each in figures})


def clip_times_table(overview: Overview) -> Table:
    timed = overview.results.timed_clips
    clips = sorted((clip for clip in overview.results.clips if clip.id in timed), key=lambda clip: clip.samples)
    rows: list[list[Cell]] = []
    for clip in clips if len(clips) > 1 else []:
        speeds = [speed_of(overview.results, entry.variant, clip) for entry, _ in overview.timed]
        rows.append([Cell(f"{clip.seconds:.1f} s", clip.id), *(time_cell(s) if s else Cell(ABSENT) for s in speeds)])
    return Table([Cell("Clip"), *(name_cell(entry) for entry, _ in overview.timed)], rows, "Each timed clip")
