"""The first screen's picture: a row for each variant, with a gauge for each figure that decides."""

from collections.abc import Iterator
from dataclasses import replace

from reporting.analysis.choice import Candidate, Loss, loss_of
from reporting.analysis.decision import Decision
from reporting.analysis.entries import Entry
from reporting.analysis.figures import MEMORY, SIZE, TIME, WER, Figure
from reporting.analysis.findings import Delta
from reporting.measure.stats.intervals import Estimate
from reporting.present.figures import show, show_change, title_of
from reporting.present.tables import TONES, Cell, Gauge, Table, name_cell, table, without_empty_columns
from reporting.present.wording import ABSENT, group_name, points

# A gauge of changes reaches this many limits to the left and to the right of no change.
LEFT, RIGHT = 1.5, 4


def figures_at_a_glance(decision: Decision) -> Table:
    overview = decision.overview
    entries = [entry for entry in overview.entries if entry.measured]
    entries.sort(key=lambda entry: (entry.variant.machine, TIME.read(entry) is None, TIME.read(entry)))
    losses = [loss_of(entry, overview.groups[0]) if overview.weights == "real" else None for entry in entries]
    # The model in PyTorch has no file, and one bar alone shows nothing.
    bulk = SIZE if sum(SIZE.read(entry) is not None for entry in entries) > 1 else MEMORY
    remarks = {each.entry: _obstacle(each) for choice in decision.choices for each in choice.candidates}
    rows = [
        [_name(entry, decision, remarks.get(entry, "")), time, size, _loss(entry, loss)]
        for entry, time, size, loss in zip(entries, _bars(TIME, entries), _bars(bulk, entries), losses, strict=True)
    ]
    header = ["Variant", title_of(TIME, entries), bulk.title, "Accuracy loss"]
    caption = (
        "A loss is proven within the budget once its whole interval lies in the green zone." if any(losses) else ""
    )
    return without_empty_columns(table("", header, rows, caption))


def changes_at_a_glance(decision: Decision) -> Table:
    """The four main figures, and any other that did not hold."""
    deltas: dict[Entry, dict[Figure, Delta]] = {}
    for entry, finding in decision.grounds:
        if entry and isinstance(finding, Delta) and (finding.group is None or finding.group.kind == "all"):
            deltas.setdefault(entry, {})[finding.figure] = finding
    open_ones = (figure for found in deltas.values() for figure, delta in found.items() if delta.outcome == "fails")
    figures = list(dict.fromkeys([TIME, SIZE, WER, *open_ones, MEMORY]))[:4]
    rows = [
        [_name(entry, decision), *(_change(found.get(figure)) for figure in figures)] for entry, found in deltas.items()
    ]
    header = ["Variant", *(title_of(figure, list(deltas)) for figure in figures)]
    caption = "Changes against the base, with their intervals. The green zone ends at the threshold."
    return without_empty_columns(table("", header, rows, caption))


def _name(entry: Entry, decision: Decision, remark: str = "") -> Cell:
    if pick := next((pick for pick in decision.picks if pick.entry is entry), None):
        return replace(name_cell(entry), hint=f"{pick.grade} pick", tone="best")
    failed = entry.outcome == "fails"
    return replace(name_cell(entry), hint="failed" if failed else remark, tone="bad" if failed else "")


def _obstacle(candidate: Candidate) -> str:
    """One that the gauge of its loss does not show."""
    if (blocker := candidate.blocker) and blocker.group.kind != "all":
        return f"loses too much in {group_name(blocker.group)}"
    return "too large" if candidate.excess else ""


def _bars(figure: Figure, entries: list[Entry]) -> Iterator[Cell]:
    most = max((figure.read(entry) or 0 for entry in entries), default=0)
    for value in map(figure.read, entries):
        yield Cell(show(figure, value), gauge=Gauge(100 * value / most) if value else None)


def _loss(entry: Entry, loss: Loss | None) -> Cell:
    if loss is None:
        return Cell("reference" if entry.is_reference else ABSENT, tone="muted")
    tone = TONES[loss.rate.estimate.at_most(loss.allowed)]
    return Cell(points(loss.rate.value), tone=tone, gauge=_against(loss.rate.estimate, loss.allowed))


def _change(delta: Delta | None) -> Cell:
    if delta is None or delta.change is None:
        return Cell("not compared", tone="warn") if delta else Cell(ABSENT, tone="muted")
    gauge = _against(delta.change, delta.threshold)
    return Cell(show_change(delta.figure, delta.change.value), tone=TONES[delta.outcome], gauge=gauge)


def _against(estimate: Estimate, limit: float) -> Gauge:
    """Without an interval anything is possible, so the line spans the gauge."""
    unit = limit or abs(estimate.value) or 1

    def place(value: float) -> float:
        return min(100, max(0, 100 * (value / unit + LEFT) / (LEFT + RIGHT)))

    low, high = (end if bound is None else place(bound) for bound, end in ((estimate.low, 0), (estimate.high, 100)))
    return Gauge(place(estimate.value), (low, high), place(0), place(limit))
