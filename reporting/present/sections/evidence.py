"""The tables behind the headline: timing, accuracy, checks, base against head, and what could be shipped."""

from collections.abc import Iterator

from reporting.analysis.checks import base_deltas
from reporting.analysis.deltas import Delta
from reporting.analysis.entries import Entry
from reporting.analysis.figures import FIGURES, TIME
from reporting.analysis.overview import Overview
from reporting.analysis.ranking import Candidate, error_rate, frontier, rankings
from reporting.analysis.rates import Group, groups_of, rate_in, rise_in
from reporting.analysis.wording import (
    ABSENT,
    count,
    interval,
    megabytes,
    number,
    percent,
    points,
    ratio_interval,
    sentence,
    signed,
)
from reporting.present.sections.headline import figure_cell, time_cell
from reporting.present.tables import TONES, Cell, Table, Tone, name_cell, outcome_cell, table
from reporting.stats.race import Place
from reporting.stats.speed import speed_of

DELTA_HEADER = ["Variant", "Measure", "Base", "New", "Change", "Threshold", "Outcome"]
MOVEMENTS = {"regressed": "regression", "improved": "improved", "unchanged": "holds", "inconclusive": "undecided"}
PLACES: dict[Place, Tone] = {"slower": "muted", "tied": "good", "undecided": "warn"}
BUDGET = {"holds": "proven", "undecided": "undecided", "fails": "broken"}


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
    caption = "First calls enter no warm figure. A variant has more samples if a comparison was undecided without them."
    return table("Warm and cold", ["Variant", "Samples", "Median", *(each.title for each in figures)], rows, caption)


def race_table(overview: Overview) -> Table:
    """The comparisons that name the winner."""
    rows: list[list[str | Cell]] = []
    for ranking in (each for each in rankings(overview) if each.rivals):
        rows.append([name_cell(ranking.leader), time_cell(ranking.speed), "", Cell("lowest time", tone="good")])
        for rival in ranking.rivals:
            ratio = Cell(f"{number(rival.ratio.value)}×", ratio_interval(rival.ratio, number))
            place = Cell(rival.place, tone=PLACES[rival.place])
            rows.append([name_cell(rival.entry), figure_cell(TIME, rival.entry), ratio, place])
    caption = (
        "Each variant's turns are paired with the fastest one's, which cancels what slowed both. Intervals are 95%."
    )
    return table("Which is fastest", ["Variant", "Median", "Against the fastest", "Outcome"], rows, caption)


def clip_times_table(overview: Overview) -> Table:
    timed = overview.results.timed_clips
    clips = sorted((clip for clip in overview.results.clips if clip.id in timed), key=lambda clip: clip.samples)
    rows: list[list[Cell]] = []
    for clip in clips if len(clips) > 1 else []:
        speeds = [speed_of(overview.results, entry.variant, clip) for entry, _ in overview.timed]
        rows.append([Cell(f"{clip.seconds:.1f} s", clip.id), *(time_cell(s) if s else Cell(ABSENT) for s in speeds)])
    return Table([Cell("Clip"), *(name_cell(entry) for entry, _ in overview.timed)], rows, "Each timed clip")


def accuracy_table(overview: Overview) -> Table:
    def row(entry: Entry) -> Iterator[str | Cell]:
        yield name_cell(entry)
        if labelled:
            total = entry.labelled.total if entry.labelled else None
            yield percent(entry.wer)
            kinds = (total.words, total.substitutions, total.deletions, total.insertions) if total else (None,) * 4
            yield from (ABSENT if amount is None else f"{amount:,}" for amount in kinds)
        if labelled and compared:
            yield _rise_cell(whole, entry)
        if compared:
            yield _disagreement_cell(whole, entry)

    scored, whole = _scored(overview), groups_of(overview.results.clips)[0]
    labelled, compared = any(entry.labelled for entry in scored), any(entry.agreement for entry in scored)
    header = ["Variant", *["WER", "Words", "Substituted", "Deleted", "Inserted"] * labelled]
    header += ["WER against the reference"] * (labelled and compared) + ["Disagreement"] * compared
    caption = "After Whisper's normaliser for each clip's language. Intervals are 95%, paired by clip."
    if overview.weights == "tiny":
        caption = "A tiny model's transcripts are nonsense that any rounding changes, so only fp32 variants must agree."
    return table("Word errors", header, (list(row(entry)) for entry in scored), caption)


def group_tables(overview: Overview) -> Iterator[Table]:
    for kind in ("language", "set"):
        rows: list[list[str | Cell]] = []
        for group in (group for group in groups_of(overview.results.clips) if group.kind == kind):
            for position, entry in enumerate(_scored(overview)):
                rate = rate_in(group, entry.labelled)
                heading = Cell("" if position else group.name, "" if position else count(len(group.clips), "clip"))
                wer = Cell(percent(rate.value), f"{rate.errors:,} of {count(rate.words, 'word')}") if rate else ABSENT
                rows.append(
                    [heading, name_cell(entry), wer, _rise_cell(group, entry), _disagreement_cell(group, entry)]
                )
        header = [kind.capitalize(), "Variant", "WER", "WER against the reference", "Disagreement"]
        yield table(f"By {kind}", header, rows, prose=(1,))


def checks_table(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = []
    for entry in overview.entries:
        for position, check in enumerate(entry.checks[1:]):
            detail = Cell(check.detail, check.remedy)
            rows.append(["" if position else name_cell(entry), check.name, outcome_cell(check.outcome), detail])
    return table("", ["Variant", "Check", "Outcome", "Detail"], rows, prose=(1, 2, 3))


def delta_rows(name: Cell, deltas: list[Delta], gated: bool = True) -> Iterator[list[str | Cell]]:
    for position, delta in enumerate(deltas):
        show, tone = delta.figure.show, TONES[delta.outcome] if gated else "muted"
        change = Cell(delta.show_change(delta.change.value), delta.spread) if delta.change else Cell(ABSENT)
        outcome = Cell(MOVEMENTS[delta.movement] if gated else "not gated", delta.note, tone)
        figures: list[str | Cell] = [show(delta.base), show(delta.new), change, delta.show_change(delta.threshold)]
        yield ["" if position else name, delta.metric, *figures, outcome]


def base_table(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = []
    for entry in overview.entries:
        name, note = name_cell(entry), f"against {entry.variant.options.get('base')}"
        heading = Cell(name.text, ", ".join(filter(None, [note, name.note])), colour=name.colour)
        rows += delta_rows(heading, base_deltas(entry))
    return table("", DELTA_HEADER, rows, "Each pair took turns, so drift cancels. Intervals are 95%.", prose=(1, 6))


def candidates_table(found: list[Candidate]) -> Table:
    best = frontier([candidate.entry for candidate in found]) if len(found) > 2 else []
    rows: list[list[str | Cell]] = []
    for candidate in found:
        entry, check = candidate.entry, candidate.deciding
        size = Cell(megabytes(entry.variant.size_bytes), "on the frontier" * (entry in best))
        budget = Cell(BUDGET[check.outcome], f"{sentence(check.detail)} {check.remedy}".strip(), TONES[check.outcome])
        rows.append([name_cell(entry), figure_cell(TIME, entry), size, percent(error_rate(entry)), budget])
    measure = "WER" if any(candidate.entry.wer is not None for candidate in found) else "Disagreement"
    caption = "An export on the frontier is one that no other matches or beats in time, size and errors at once."
    header = ["Export", "Inference time", "Size", measure, "Within the budget"]
    return table("", header, rows, caption * bool(best), prose=(4,))


def _scored(overview: Overview) -> list[Entry]:
    return [entry for entry in overview.entries if entry.labelled or entry.agreement]


def _rise_cell(group: Group, entry: Entry) -> Cell:
    if (rise := rise_in(group, entry, entry.reference)) is None:
        return Cell(ABSENT)
    spread = interval(rise.estimate, lambda value: signed(value * 100, 2), " to ")
    unclear = rise.estimate.low is not None and not rise.estimate.excludes(0)
    return Cell(points(rise.value), spread + ", no clear difference" * unclear)


def _disagreement_cell(group: Group, entry: Entry) -> Cell:
    if (rate := rate_in(group, entry.agreement)) is None:
        return Cell("reference" if entry.is_reference else ABSENT, tone="muted")
    differing = sum(errors > 0 for errors, _ in rate.clips)
    return Cell(percent(rate.value), f"{count(rate.errors, 'word')} in {count(differing, 'clip')}")
