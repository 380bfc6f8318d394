"""Word errors over all clips and by group, and what WER does not show: lost speech and invented words."""

from collections.abc import Iterator

from reporting.analysis.choice import loss_of
from reporting.analysis.entries import Entry
from reporting.analysis.figures import DISAGREEMENT, FIGURES, WER
from reporting.analysis.groups import Group
from reporting.analysis.overview import Overview
from reporting.analysis.rates import Rate
from reporting.present.figures import explanation
from reporting.present.sections.headline import figure_cell
from reporting.present.tables import Cell, Table, Tone, name_cell, table, without_empty_columns
from reporting.present.wording import ABSENT, bare_points, condition_name, count, listing, percent, points

RISE = "Change in WER"
TERMS = {
    WER.title: explanation(WER),
    RISE: "Against the fp32 reference on the same clips. Lower is better.",
    DISAGREEMENT.title: explanation(DISAGREEMENT),
}
GROUPS = (
    "The share of words that are wrong, then the loss in points and its interval. Amber looks like more than an export "
    "may lose, by at least two words, and red is shown to be."
)
CONDITIONS = (
    "Here an export may lose the budget, and a tenth of the reference's own errors. In no-speech, an error is a clip "
    "with any word."
)
CLIPS_SHOWN = 25


def accuracy_table(overview: Overview) -> Table:
    def row(entry: Entry) -> list[str | Cell]:
        total = entry.errors
        kinds = [f"{amount:,}" for amount in vars(total).values()] if total else [ABSENT] * 4
        changes = _rise_cell(entry.wer_rise_in(whole), entry), _disagreement_cell(whole, entry)
        return [name_cell(entry), percent(entry.wer), *kinds, *changes]

    whole = overview.groups[0]
    header = ["Variant", "WER", "Words", "Substituted", "Deleted", "Inserted", RISE, "Disagreement"]
    caption = "Words are compared without case or punctuation, after Whisper's normaliser for their language."
    if overview.weights == "tiny":
        caption = "A tiny model's words are nonsense that any rounding changes, so only fp32 variants must agree."
    found = without_empty_columns(table("Word errors", header, map(row, _scored(overview)), caption))
    found.terms = {cell.text: TERMS[cell.text] for cell in found.header if cell.text in TERMS}
    return found


def group_tables(overview: Overview) -> Iterator[Table]:
    """A row for each group, and a column for each variant."""
    scored = _scored(overview)
    for kind in ("language", "set", "condition"):
        groups = [group for group in overview.groups if group.kind == kind and scored]
        rows = [[_heading(group, scored), *(_group_cell(group, entry) for entry in scored)] for group in groups]
        losses = (loss for group in groups for entry in scored if (loss := loss_of(entry, group)))
        levels = sorted({f"{100 * loss.rate.estimate.confidence:.3g}%" for loss in losses if loss.rate.clips[1:]})
        caption = [
            GROUPS,
            f"Intervals are {' or '.join(levels)}." if levels else "",
            CONDITIONS if kind == "condition" else "",
        ]
        yield Table(
            [Cell(kind.capitalize()), *map(name_cell, scored)], rows, f"By {kind}", " ".join(filter(None, caption))
        )


def _heading(group: Group, scored: list[Entry]) -> Cell:
    loss = next(filter(None, (loss_of(entry, group) for entry in scored)), None)
    clips = sum(any(clip.id in entry.variant.transcripts for entry in scored) for clip in group.clips)
    return Cell(condition_name(group), count(clips, "clip"), hint=f"may lose {points(loss.allowed)}" if loss else "")


def _group_cell(group: Group, entry: Entry) -> Cell:
    if (rate := entry.rate_in(group, entry.best_score) or entry.rate_in(group, entry.labelled)) is None:
        return Cell(ABSENT)
    errors = f"{percent(rate.value)} of {rate.words:,}"
    if (loss := loss_of(entry, group)) is None:
        return Cell(errors)
    tone: Tone = "bad" if loss.is_shown else "warn" if loss.rate.value > loss.allowed and loss.rate.errors > 1 else ""
    low, high = loss.rate.estimate.low, loss.rate.estimate.high
    spread = "no interval" if low is None or high is None else f"{bare_points(low)} to {bare_points(high)}"
    return Cell(errors, f"loss {bare_points(loss.rate.value)}", tone, hint=spread)


def _scored(overview: Overview) -> list[Entry]:
    return [entry for entry in overview.entries if entry.labelled or entry.agreement or entry.best_score]


def _rise_cell(rise: Rate | None, entry: Entry) -> Cell:
    return Cell(points(rise.value)) if rise else Cell("reference" if entry.is_reference else ABSENT, tone="muted")


def _disagreement_cell(group: Group, entry: Entry) -> Cell:
    if (rate := entry.rate_in(group, entry.agreement)) is None:
        return Cell("reference" if entry.is_reference else ABSENT, tone="muted")
    differing = sum(errors > 0 for errors, _ in rate.clips)
    return Cell(percent(rate.value), f"{count(rate.errors, 'word')} in {count(differing, 'clip')}")


def clip_tables(overview: Overview) -> list[Table]:
    return [_losses(overview), _inventions(overview)]


def beyond_wer_table(overview: Overview) -> Table:
    figures = [f for f in FIGURES if f.table == "speech" and any(f.read(e) is not None for e in overview.entries)]
    heard = [entry for entry in overview.entries if figures and entry.variant.transcripts]
    rows = ([name_cell(entry), *(figure_cell(figure, entry) for figure in figures)] for entry in heard)
    terms = {figure.title: explanation(figure) for figure in figures}
    return without_empty_columns(table("Beyond WER", ["Variant", *terms], rows, terms=terms))


def _losses(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = [
        [
            clip,
            listing([f"{span.start:.1f}–{span.end:.1f} s" for span in spans]),
            Cell("the model" if entry.is_reference else "the export" if entry.reference else "either", entry.label),
        ]
        for entry in overview.entries
        for clip, spans in entry.own_losses.items()
    ]
    caption = "A voice activity detector hears speech there. An export is named only for what its reference kept."
    return _shortened(table("Speech that got no words", ["Clip", "Where", "Lost by"], rows, caption, prose=(1, 2)))


def _inventions(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = [
        [clip, name_cell(entry), " ".join(words[:50])]
        for entry in overview.entries
        for clip, words in entry.invented_words.items()
        if words
    ]
    return _shortened(table("Words where no one speaks", ["Clip", "Variant", "It wrote"], rows, prose=(1, 2)))


def _shortened(whole: Table) -> Table:
    """An export's rows follow its reference's, and matter more, so the last ones stay."""
    if len(whole.rows) > CLIPS_SHOWN:
        whole.caption = f"{whole.caption} These are {CLIPS_SHOWN} of {len(whole.rows):,}.".strip()
        whole.rows = whole.rows[-CLIPS_SHOWN:]
    return whole
