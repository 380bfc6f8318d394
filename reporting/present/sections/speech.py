"""What WER does not show: the figures, and the clips in which speech was lost or words were invented."""

from reporting.analysis.figures import FIGURES
from reporting.analysis.overview import Overview
from reporting.present.figures import explanation
from reporting.present.sections.headline import figure_cell
from reporting.present.tables import Cell, Table, name_cell, table, without_empty_columns
from reporting.present.wording import listing

CLIPS_SHOWN = 25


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
