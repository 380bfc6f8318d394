"""The report's main table, a column per variant."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from reporting.analysis.choice import loss_of
from reporting.analysis.decision import Decision
from reporting.analysis.entries import Entry
from reporting.analysis.figures import DISAGREEMENT, DIVERGENCE, FIGURES, TIME, TOP_TOKEN, WER, Figure
from reporting.analysis.findings import Delta, Limit
from reporting.analysis.overview import Overview
from reporting.measure.stats.speed import Speed, table_clip
from reporting.present.figures import explanation, show, title_of
from reporting.present.tables import TONES, Cell, Table, Tone, name_cell
from reporting.present.wording import (
    ABSENT,
    INTERVALS,
    SMALLEST_SHOWN,
    bare_points,
    count,
    interval,
    is_too_wide,
    listing,
    milliseconds,
    number,
    points,
    ratio_interval,
    stand_in,
    time_interval,
)

STATUS = {"holds": "passed", "undecided": "undecided", "fails": "failed"}
LIMITED = {"wer": WER, "wer_increase": WER, "disagreement": DISAGREEMENT}
SPEED_UP = "The baseline's time over this one's, and its interval. Higher is better."
LOSS = "Errors that it adds to the fp32 reference's on the same clips, in 100 words. Lower is better."
ENCODER_TIME = "The encoder alone, on one clip: the median and its 95% interval. Lower is better."


def headline_table(decision: Decision) -> Table:
    overview = decision.overview
    entries, rows = overview.entries, list(_rows(decision))
    places = groupby(entries, key=lambda entry: (entry.variant.machine, entry.place))
    groups = [Cell(place, span=len(list(members))) for (_, place), members in places]
    header = [Cell(stand_in(overview.weights).capitalize(), tone="warn"), *map(name_cell, entries)]
    # Where nothing was measured, the verdict has said all that the row of statuses would.
    return Table(
        header, rows if len(rows) > 1 else [], caption=_caption(overview), groups=groups if len(groups) > 1 else []
    )


def status_cell(entry: Entry) -> Cell:
    if entry.findings[0].outcome == "undecided":
        return Cell("not measured", tone="muted")
    return Cell(STATUS[entry.outcome], tone=TONES[entry.outcome])


def time_cell(speed: Speed) -> Cell:
    return Cell(milliseconds(speed.time.value), time_interval(speed.time))


def figure_cell(figure: Figure, entry: Entry) -> Cell:
    if figure is TIME and entry.speed:
        return time_cell(entry.speed)
    if figure is DIVERGENCE and entry.divergence:
        kl = entry.divergence.kl
        is_nil = kl.low and kl.high and 1000 * kl.high < SMALLEST_SHOWN
        return Cell(show(figure, kl.value), "" if is_nil else interval(kl, lambda nats: number(nats * 1000)))
    if figure in (DISAGREEMENT, DIVERGENCE, TOP_TOKEN) and entry.is_reference:
        return Cell("reference", tone="muted")
    outcomes = {each.outcome for each in entry.findings if isinstance(each, Delta) and each.figure is figure}
    outcomes |= {each.outcome for each in entry.findings if isinstance(each, Limit) and LIMITED[each.measure] is figure}
    tone: Tone = next((TONES[outcome] for outcome in ("fails", "undecided") if outcome in outcomes), "")
    words = f"of {count(entry.errors.words, 'word')}" if figure is WER and entry.errors else ""
    return Cell(show(figure, figure.read(entry)), words, tone)


def _rows(decision: Decision) -> Iterator[list[Cell]]:
    entries, honours = decision.overview.entries, _honours(decision)
    picks = {pick.entry: f"{pick.grade} pick" for pick in decision.picks}
    yield [Cell("Status"), *(_status(entry, honours.get(entry, ""), picks.get(entry, "")) for entry in entries)]
    for figure in FIGURES:
        if figure is DISAGREEMENT and decision.overview.weights == "real" and any(e.agreement for e in entries):
            yield [Cell("Accuracy loss", hint=LOSS), *map(_loss, entries)]
        if figure.table != "main" or all(figure.read(entry) is None for entry in entries):
            continue
        row = {entry: figure_cell(figure, entry) for entry in entries}
        if figure is not TIME:
            yield [Cell(figure.title, hint=explanation(figure)), *row.values()]
            continue
        times = [replace(cell, tone="best") if entry in honours else cell for entry, cell in row.items()]
        title = title_of(figure, entries)
        yield [Cell(title, hint=explanation(figure) if title == figure.title else ENCODER_TIME), *times]
        if any(entry.speed_up for entry in entries):
            yield [Cell("Speed-up", hint=SPEED_UP), *map(_speed_up, entries)]


def _honours(decision: Decision) -> dict[Entry, str]:
    honours: dict[Entry, str] = {}
    for ranking in decision.rankings:
        if ranking.rivals and not ranking.placed("undecided"):
            tied = ranking.placed("tied")
            honours |= dict.fromkeys([ranking.leader, *tied], "tied as fastest" if tied else "fastest")
    return honours


def _status(entry: Entry, honour: str, pick: str) -> Cell:
    status = status_cell(entry)
    return replace(status, text=", ".join(filter(None, [status.text, honour])), note=pick)


def _loss(entry: Entry) -> Cell:
    if (loss := loss_of(entry, entry.recorded)) is None:
        return Cell("reference" if entry.is_reference else ABSENT, tone="muted")
    return Cell(points(loss.rate.value), interval(loss.rate.estimate, bare_points, " to "))


def _speed_up(entry: Entry) -> Cell:
    if entry.speed_up is None:
        return Cell("baseline" if entry.baseline else ABSENT, tone="muted")
    text, spread = f"{number(entry.speed_up.value)}×", ratio_interval(entry.speed_up, number)
    if entry.speed_up.low is not None and not entry.speed_up.excludes(1):
        return Cell(text, spread if is_too_wide(entry.speed_up) else f"{spread}, no clear difference", tone="muted")
    return Cell(text, spread)


def _caption(overview: Overview) -> str:
    clips, clip = overview.groups[0].clips, table_clip(overview.results)
    if clip is None or not overview.timed:
        return ""
    cold = [speed.cold for _, speed in overview.timed]
    calls = "first" if all(cold) else "warm"
    sentences = [f"Times are of {calls} calls on one {clip.seconds:.1f} s clip, without loading."]
    if any(cold) and not all(cold):
        sentences.append("Cold variants made only first calls, and are not ranked against warm ones.")
    if any(entry.wer is not None for entry in overview.entries):
        labelled = sum(each.reference is not None for each in clips)
        scope = count(labelled, "clip")
        if labelled < len(clips):
            scope = f"the {labelled:,} of {count(len(clips), 'clip')} with a human transcript"
        if any(0 < sum(each.id in entry.labelled for each in clips) < labelled for entry in overview.entries):
            scope = "the clips that each variant was scored on, which differ, so compare them by their loss"
        sentences.append(f"WER is pooled over {scope}.")
    if any(entry.agreement for entry in overview.entries):
        references = listing([reference.label for reference in overview.references])
        own = ", each for its own model" if len(overview.references) > 1 else ""
        sentences.append(f"The fp32 reference is {references}{own}.")
    return " ".join([*sentences, INTERVALS])
