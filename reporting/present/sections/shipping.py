"""The exports that could be shipped, and whether each keeps the accuracy budget."""

from dataclasses import replace

from reporting.analysis.accuracy import limits_of
from reporting.analysis.figures import TIME
from reporting.analysis.ranking import Candidate, error_rate, frontier
from reporting.analysis.wording import megabytes, percent, sentence
from reporting.present.sections.headline import figure_cell
from reporting.present.tables import TONES, Cell, Table, name_cell, table

BUDGET = {"holds": "proven", "undecided": "undecided", "fails": "broken"}


def candidates_table(found: list[Candidate]) -> Table:
    best = frontier([candidate.entry for candidate in found]) if len(found) > 2 else []
    rows: list[list[str | Cell]] = []
    for candidate in found:
        entry, check = candidate.entry, candidate.deciding
        name = replace(name_cell(entry), hint="on the frontier" * (entry in best))
        budget = Cell(BUDGET[check.outcome], f"{sentence(check.detail)} {check.remedy}".strip(), TONES[check.outcome])
        figures = [megabytes(entry.variant.size_bytes), percent(error_rate(entry))]
        rows.append([name, figure_cell(TIME, entry), *figures, budget])
    measure = "WER" if any(candidate.entry.wer is not None for candidate in found) else "Disagreement"
    limit = limits_of(found[0].entry.results).budget
    terms = {
        "Accuracy budget": f"An export may get {limit * 100:g} more words in 100 wrong than the fp32 reference does. "
        "That is proven once the whole 95% interval is within it, in every language and set."
    }
    if best:
        terms["On the frontier"] = "No other export matches or beats it in time, size and errors at once."
    return table("", ["Export", "Inference time", "Size", measure, "Accuracy budget"], rows, prose=(4,), terms=terms)
