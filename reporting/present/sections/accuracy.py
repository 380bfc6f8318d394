"""Word errors: over all clips, and by language, set and condition."""

from collections.abc import Iterator

from reporting.analysis.choice import loss_of
from reporting.analysis.entries import Entry
from reporting.analysis.figures import DISAGREEMENT, WER
from reporting.analysis.groups import Group
from reporting.analysis.overview import Overview
from reporting.analysis.rates import Rate
from reporting.present.figures import explanation
from reporting.present.tables import Cell, Table, name_cell, table, without_empty_columns
from reporting.present.wording import ABSENT, condition_name, count, interval, percent, points, signed

RISE = "Change in WER"
TERMS = {
    WER.title: explanation(WER),
    RISE: "Against the fp32 reference on the same clips, with its 95% interval. Lower is better.",
    DISAGREEMENT.title: explanation(DISAGREEMENT),
}
CONDITIONS = (
    "A clip without a human transcript is scored against what the reference heard before the condition was applied. "
    "An export may lose the budget, and a tenth of the reference's own errors. In no-speech, an error is a clip with "
    "any word."
)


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
    for kind in ("language", "set", "condition"):
        rows = [
            ["" if position else Cell(condition_name(group), count(len(group.clips), "clip")), *_row(group, entry)]
            for group in overview.groups
            if group.kind == kind
            for position, entry in enumerate(_scored(overview))
        ]
        if kind == "condition":
            header, caption = ["Condition", "Variant", "Errors", "Loss", "Allowed"], CONDITIONS
        else:
            header, caption = [kind.capitalize(), "Variant", "WER", RISE, "Disagreement"], ""
        yield without_empty_columns(table(f"By {kind}", header, rows, caption, prose=(1,)))


def _row(group: Group, entry: Entry) -> list[Cell]:
    if group.kind != "condition":
        errors, rise = entry.rate_in(group, entry.labelled), entry.wer_rise_in(group)
        return [name_cell(entry), _errors_cell(errors), _rise_cell(rise, entry), _disagreement_cell(group, entry)]
    loss = loss_of(entry, group)
    allowed = Cell(points(loss.allowed), *(("exceeded", "bad") if loss.is_shown else ())) if loss else Cell(ABSENT)
    errors = entry.rate_in(group, entry.best_score)
    return [name_cell(entry), _errors_cell(errors), _rise_cell(loss.rate if loss else None, entry), allowed]


def _scored(overview: Overview) -> list[Entry]:
    return [entry for entry in overview.entries if entry.labelled or entry.agreement or entry.best_score]


def _errors_cell(rate: Rate | None) -> Cell:
    return Cell(percent(rate.value), f"{rate.errors:,} of {rate.words:,}") if rate else Cell(ABSENT)


def _rise_cell(rise: Rate | None, entry: Entry) -> Cell:
    if rise is None:
        return Cell("reference" if entry.is_reference else ABSENT, tone="muted")
    spread = interval(rise.estimate, lambda value: signed(value * 100, 2), " to ")
    unclear = rise.estimate.low is not None and not rise.estimate.excludes(0)
    return Cell(points(rise.value), f"{spread}, no clear difference" if unclear else spread)


def _disagreement_cell(group: Group, entry: Entry) -> Cell:
    if (rate := entry.rate_in(group, entry.agreement)) is None:
        return Cell("reference" if entry.is_reference else ABSENT, tone="muted")
    differing = sum(errors > 0 for errors, _ in rate.clips)
    return Cell(percent(rate.value), f"{count(rate.errors, 'word')} in {count(differing, 'clip')}")
