"""The report's main table, a column per variant."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from reporting.analysis.overview import Entry, Overview
from reporting.analysis.ranking import winners
from reporting.analysis.timing import Speed, table_clip
from reporting.analysis.wer import labels_of
from reporting.analysis.wording import ABSENT, count, duration, interval, megabytes, milliseconds, number, percent
from reporting.present.tables import Cell, Table, cells, name_cell

ACCURACY_CHECKS = {"WER": ("WER", "WER increase", "WER against base"), "agreement": ("agreement",)}


def headline_table(overview: Overview) -> Table:
    entries = overview.entries
    rows = [[heading, *cells(map(cell_of, entries))] for heading, cell_of in _rows(overview)]
    if not overview.timed:
        rows = [row for row in rows if any(cell.text != ABSENT for cell in row[1:])]
    places = groupby(entries, key=lambda entry: (entry.variant.machine, entry.place))
    groups = [Cell(place, span=len(list(members))) for (_, place), members in places]
    header = [Cell(overview.stand_in.capitalize(), tone="warn"), *map(name_cell, entries)]
    return Table(header, rows, caption=_caption(overview), groups=groups if len(groups) > 1 else [])


def time_cell(speed: Speed) -> Cell:
    return Cell(milliseconds(speed.time.value), interval(speed.time, lambda seconds: number(seconds * 1000)))


def _rows(overview: Overview) -> Iterator[tuple[Cell, Callable[[Entry], str | Cell]]]:
    rankings = [] if overview.results.failure else winners(overview)
    best = {entry: "tie" if rank.tied else "winner" for rank in rankings for entry in (rank.fastest, *rank.tied)}
    decoded, entries = overview.weights != "random", overview.entries

    def time(entry: Entry) -> str | Cell:
        return replace(time_cell(entry.speed), tone="best" if entry in best else "") if entry.speed else ABSENT

    yield Cell("Status"), lambda entry: _status(entry, best.get(entry, ""))
    yield Cell("Size"), lambda entry: megabytes(entry.variant.size_bytes)
    yield Cell("Inference time" if decoded else "Encoder time", "median, 95% interval"), time
    if any(entry.speed_up for entry in entries):
        yield Cell("Speed-up", "95% interval"), _speed_up
    yield Cell("Encoder tokens/s"), lambda entry: number(entry.speed.encoder_rate if entry.speed else None)
    if decoded:
        yield Cell("Decoder tokens/s"), lambda entry: number(entry.speed.decoder_rate if entry.speed else None)
        yield Cell("RTFx"), lambda entry: number(entry.speed.rtfx if entry.speed else None)
        yield Cell("WER"), lambda entry: _flagged(entry, percent(entry.variant.wer), "WER")
    if any(entry.agreement for entry in entries):
        yield Cell("Disagreement"), lambda entry: _disagreement(overview, entry)
    yield Cell("Peak memory"), _memory
    yield Cell("Load time"), lambda entry: duration(entry.load_s)


def _status(entry: Entry, honour: str) -> Cell:
    if entry.variant.status != "ok":
        return Cell(entry.variant.status, tone="bad" if entry.variant.status == "failed" else "muted")
    if entry.speed is None:
        return Cell("not measured", tone="muted")
    return Cell(f"passed, {honour}" if honour else "passed", tone="good")


def _speed_up(entry: Entry) -> Cell:
    if entry.speed_up is None:
        return Cell("baseline" if entry.baseline else ABSENT, tone="muted")
    text, spread = f"{number(entry.speed_up.value)}×", interval(entry.speed_up, number)
    if entry.speed_up.low is not None and not entry.speed_up.excludes(1):
        return Cell(text, f"{spread}, no clear difference", tone="muted")
    return Cell(text, spread)


def _disagreement(overview: Overview, entry: Entry) -> Cell:
    if entry is overview.reference:
        return Cell("reference", tone="muted")
    return _flagged(entry, percent(entry.agreement.total.rate if entry.agreement else None), "agreement")


def _flagged(entry: Entry, text: str, kind: str) -> Cell:
    failed = any(not check.passed and check.name in ACCURACY_CHECKS[kind] for check in entry.variant.checks)
    return Cell(text, tone="bad" if failed else "")


def _memory(entry: Entry) -> Cell:
    gpu = entry.metrics.gpu_memory
    return Cell(megabytes(entry.metrics.memory), f"GPU {megabytes(gpu)}" if gpu else "")


def _caption(overview: Overview) -> str:
    clips, clip = overview.results.clips, table_clip(overview.results)
    if clip is None or not overview.timed:
        return ""
    cold = [speed.cold for _, speed in overview.timed]
    sentences = [f"Times are of {'first' if all(cold) else 'warm'} calls on one {clip.seconds:.1f} s clip."]
    if any(cold) and not all(cold):
        sentences.append("Cold variants made only first calls, and are not ranked against warm ones.")
    if any(entry.variant.wer is not None for entry in overview.entries):
        labelled = len(labels_of(clips))
        scope = count(labelled, "clip")
        if labelled < len(clips):
            scope = f"the {labelled:,} of {count(len(clips), 'clip')} with a reference"
        sentences.append(f"WER is pooled over {scope}.")
    if overview.reference and any(entry.agreement for entry in overview.entries):
        sentences.append(f"Disagreement is the word error rate against {overview.reference.label}.")
    return " ".join(sentences)
