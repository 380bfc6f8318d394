"""The tables behind the headline: timing, accuracy, checks, base against head, and the sweep."""

from collections.abc import Iterator

from reporting.analysis.accuracy import limits_of
from reporting.analysis.gate import UNITS, Delta
from reporting.analysis.judge import base_deltas
from reporting.analysis.overview import Entry, Overview
from reporting.analysis.ranking import contests, error_rate, frontier, rank, within_budget
from reporting.analysis.timing import Speed, speed_of
from reporting.analysis.wording import (
    ABSENT,
    count,
    duration,
    interval,
    listing,
    megabytes,
    milliseconds,
    number,
    percent,
    points,
    signed,
)
from reporting.present.headline import time_cell
from reporting.present.tables import Cell, Table, Tone, name_cell, table

SWEEP_SIZE = 3
DELTA_HEADER = ["Variant", "Measure", "Base", "New", "Change", "Threshold", "Outcome"]
OUTCOMES: dict[str, tuple[str, Tone]] = {
    "regressed": ("regression", "bad"),
    "improved": ("improved", "good"),
    "unchanged": ("within threshold", "muted"),
    "inconclusive": ("inconclusive", "warn"),
}


def timing_table(overview: Overview) -> Table:
    def row(entry: Entry, speed: Speed) -> Iterator[str | Cell]:
        yield name_cell(entry)
        yield Cell(f"{len(speed.timings):,}", count(speed.processes, "process"))
        yield time_cell(speed)
        yield milliseconds(speed.p90) if len(speed.timings) > 1 else ABSENT
        yield milliseconds(entry.first_call.time.value if entry.first_call else None)
        yield duration(entry.load_s)
        yield percent(speed.outside_runtime, 1)
        if energy:
            yield number(entry.variant.joules_per_audio_second)

    energy = any(entry.variant.joules_per_audio_second is not None for entry, _ in overview.timed)
    header = ["Variant", "Samples", "Median", "p90", "First call", "Load", "Outside the runtime"]
    return table(
        "Warm and cold",
        [*header, "GPU joules per audio second"] if energy else header,
        (list(row(entry, speed)) for entry, speed in overview.timed),
        "First call and load are medians over fresh processes, and enter no warm figure.",
    )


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
            yield percent(total.rate if total else None)
            kinds = (total.words, total.substitutions, total.deletions, total.insertions) if total else (None,) * 4
            yield from (ABSENT if amount is None else f"{amount:,}" for amount in kinds)
        if labelled and compared:
            rise = entry.wer_increase
            spread = interval(rise, lambda value: signed(value * 100, 2), " to ") if rise else ""
            unclear = rise is not None and rise.low is not None and not rise.excludes(0)
            yield Cell(points(rise.value), spread + ", no clear difference" * unclear) if rise else ABSENT
        if compared and entry.agreement:
            differing = sum(errors.count > 0 for errors in entry.agreement.by_clip.values())
            total = entry.agreement.total
            yield Cell(percent(total.rate), f"{count(total.count, 'word')} in {count(differing, 'clip')}")
        elif compared:
            yield Cell("reference" if entry is overview.reference else ABSENT, tone="muted")

    scored = [entry for entry in overview.entries if entry.labelled or entry.agreement]
    labelled, compared = any(entry.labelled for entry in scored), any(entry.agreement for entry in scored)
    header = ["Variant", *["WER", "Words", "Substituted", "Deleted", "Inserted"] * labelled]
    header += ["WER against the reference"] * (labelled and compared) + ["Disagreement"] * compared
    caption = "After Whisper's normaliser for each clip's language. Intervals are 95%, paired by clip."
    if overview.weights == "tiny":
        caption = "A tiny model's transcripts are nonsense that any rounding changes, so only fp32 variants must agree."
    return table("Word errors", header, (list(row(entry)) for entry in scored), caption)


def checks_table(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = []
    for entry in overview.entries:
        for position, check in enumerate(entry.variant.checks):
            outcome = Cell("passed", tone="good") if check.passed else Cell("failed", tone="bad")
            rows.append(["" if position else name_cell(entry), check.name, outcome, check.detail])
    return table("", ["Variant", "Check", "Outcome", "Detail"], rows, prose=(1, 2, 3))


def delta_rows(name: Cell, deltas: list[Delta], gated: bool = True) -> Iterator[list[str | Cell]]:
    for position, delta in enumerate(deltas):
        show, (outcome, tone) = UNITS[delta.metric], OUTCOMES[delta.outcome] if gated else ("not gated", "muted")
        spread = interval(delta.change, delta.show_change, " to ") if delta.change.low is not None else ""
        if gated and spread and delta.outcome == "unchanged" and not delta.change.excludes(0):
            outcome = "no clear difference"
        change = Cell(delta.show_change(delta.change.value), spread, tone if tone in ("good", "bad") else "")
        figures: list[str | Cell] = [show(delta.base), show(delta.new), change, delta.show_change(delta.threshold)]
        yield ["" if position else name, delta.metric, *figures, Cell(outcome, delta.note, tone)]


def base_table(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = []
    for entry in overview.entries:
        name, note = name_cell(entry), f"against {entry.variant.options.get('base')}"
        heading = Cell(name.text, ", ".join(filter(None, [note, name.note])), colour=name.colour)
        rows += delta_rows(heading, base_deltas(overview.results, entry.variant))
    return table("", DELTA_HEADER, rows, "Each pair took turns, so drift cancels. Intervals are 95%.", prose=(1, 6))


def sweeps(overview: Overview) -> list[list[Entry]]:
    """The contests with enough exports to have a frontier."""
    return [
        field
        for field in contests(overview)
        if sum(entry.variant.backend != "torch" for entry in field) >= SWEEP_SIZE and not overview.results.failure
    ]


def recommendation(overview: Overview, field: list[Entry]) -> str:
    anchor = overview.reference.label if overview.reference else "the most accurate variant"
    budget = f"{limits_of(overview.results).budget * 100:g} points of {anchor}"
    ranking = rank(within_budget(overview, field))
    if ranking is None:
        return f"Nothing is recommended: no variant is known to be within {budget}."
    best = ranking.fastest
    measure = "disagreement" if best.variant.wer is None else "WER"
    figures = f"{milliseconds(ranking.time.value)}, {megabytes(best.metrics.size)}, "
    figures += f"{measure} {percent(error_rate(overview, best))}"
    tied = f" Its interval overlaps that of {listing([e.label for e in ranking.tied])}." * bool(ranking.tied)
    outright = rank(field)
    faster = f" {outright.fastest.label} is faster, but beyond it." if outright and outright.fastest is not best else ""
    return f"Recommended: {best.label} ({figures}), the fastest within the accuracy budget of {budget}.{faster}{tied}"


def frontier_table(overview: Overview, field: list[Entry]) -> Table:
    affordable, timed = within_budget(overview, field), dict(overview.timed)
    rows: list[list[str | Cell]] = [
        [
            name_cell(entry),
            time_cell(timed[entry]),
            megabytes(entry.metrics.size),
            percent(error_rate(overview, entry)),
            Cell("within", tone="good") if entry in affordable else Cell("beyond", tone="warn"),
        ]
        for entry in sorted(frontier(overview, field), key=lambda entry: timed[entry].time.value)
    ]
    measure = "WER" if any(entry.variant.wer is not None for entry in field) else "Disagreement"
    caption = (
        "The frontier: each variant left out is matched or beaten by one of these in time, size and errors at once."
    )
    return table("", ["On the frontier", "Inference time", "Size", measure, "Budget"], rows, caption)
