"""Word errors: over all clips, by language and by set."""

from collections.abc import Iterator

from reporting.analysis.entries import Entry
from reporting.analysis.figures import DISAGREEMENT, WER
from reporting.analysis.overview import Overview
from reporting.analysis.rates import Group, groups_of, rate_in, rise_in
from reporting.analysis.wording import ABSENT, count, interval, percent, points, signed
from reporting.present.tables import Cell, Table, name_cell, table, without_empty_columns

RISE = "Change in WER"
TERMS = {
    WER.title: WER.explanation,
    RISE: "Against the fp32 reference on the same clips, with its 95% interval. Lower is better.",
    DISAGREEMENT.title: DISAGREEMENT.explanation,
}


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
    header += [RISE] * (labelled and compared) + ["Disagreement"] * compared
    caption = "Words are compared without case or punctuation, after Whisper's normaliser for their language."
    if overview.weights == "tiny":
        caption = "A tiny model's words are nonsense that any rounding changes, so only fp32 variants must agree."
    terms = {term: meaning for term, meaning in TERMS.items() if term in header}
    return table("Word errors", header, (list(row(entry)) for entry in scored), caption, terms=terms)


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
        header = [kind.capitalize(), "Variant", "WER", RISE, "Disagreement"]
        yield without_empty_columns(table(f"By {kind}", header, rows, prose=(1,)))


def _scored(overview: Overview) -> list[Entry]:
    return [entry for entry in overview.entries if entry.labelled or entry.agreement]


def _rise_cell(group: Group, entry: Entry) -> Cell:
    if (rise := rise_in(group, entry, entry.reference)) is None:
        return Cell("reference" if entry.is_reference else ABSENT, tone="muted")
    spread = interval(rise.estimate, lambda value: signed(value * 100, 2), " to ")
    unclear = rise.estimate.low is not None and not rise.estimate.excludes(0)
    return Cell(points(rise.value), spread + ", no clear difference" * unclear)


def _disagreement_cell(group: Group, entry: Entry) -> Cell:
    if (rate := rate_in(group, entry.agreement)) is None:
        return Cell("reference" if entry.is_reference else ABSENT, tone="muted")
    differing = sum(errors > 0 for errors, _ in rate.clips)
    return Cell(percent(rate.value), f"{count(rate.errors, 'word')} in {count(differing, 'clip')}")
