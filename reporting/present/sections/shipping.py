"""The exports that could be shipped, and whether each keeps the accuracy budget."""

from dataclasses import replace

from reporting.analysis.choice import Choice, Standing
from reporting.analysis.ranking import frontier
from reporting.present.checks import more_words
from reporting.present.choice import standing_text
from reporting.present.tables import Cell, Table, Tone, name_cell, table

STANDINGS: dict[Standing, tuple[str, Tone]] = {
    "proven": ("proven", "good"),
    "open": ("not yet proven", "warn"),
    "looks beyond": ("looks beyond it", "warn"),
    "beyond": ("beyond it", "bad"),
    "over limit": ("too large", "bad"),
}


def candidates_table(choice: Choice) -> Table:
    found = choice.candidates
    entries = [candidate.entry for candidate in found]
    best = frontier(entries) if len(found) > 2 and not any(entry.busy for entry in entries) else []
    roles = {"the pick": choice.pick and choice.pick.candidate}
    if len(found) > 1:
        roles |= {"smallest": choice.smallest, "most faithful": choice.most_faithful}
    rows: list[list[str | Cell]] = []
    for candidate in found:
        entry, (word, tone) = candidate.entry, STANDINGS[candidate.standing]
        hints = [role for role, holder in roles.items() if holder is candidate]
        name = replace(name_cell(entry), hint=", ".join([*hints, "on the frontier"] if entry in best else hints))
        loss = candidate.loss
        more = (
            more_words(loss.rate, loss.allowed)
            if loss and loss.rate.estimate.at_most(loss.allowed) == "undecided"
            else ""
        )
        rows.append([name, Cell(word, tone=tone), Cell(f"It {standing_text(candidate)} {more}".strip())])
    terms = {
        "Loss": "The errors that an export adds to the fp32 reference's, in 100 words. In a clip without a human "
        "transcript, every word that it changes counts.",
        "Accuracy budget": f"A loss of {entries[0].settings.accuracy.budget * 100:g} points. It is proven once the "
        "whole interval is within it, on all the speech together, and no language, set or condition is shown to "
        "lose more than it may.",
    }
    if best:
        terms["On the frontier"] = "No other export matches or beats it in time, size and errors at once."
    return table("", ["Export, fastest first", "Accuracy budget", "Why"], rows, prose=(1, 2), terms=terms)
