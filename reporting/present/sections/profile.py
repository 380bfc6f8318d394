"""Time by delegate and operator, and the encoder's distance from its floors."""

import math
from collections import Counter
from collections.abc import Iterator

from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.present.tables import Cell, Table, cells, name_cell, table, without_empty_columns
from reporting.present.wording import ABSENT, milliseconds, number, percent
from reporting.results.schema import Profile

OPERATORS_SHOWN = 15
CPU_KERNELS = "CPU kernels"


def profiled(overview: Overview) -> list[tuple[Entry, Profile]]:
    return [(entry, entry.variant.profile) for entry in overview.entries if entry.variant.profile]


def floors_table(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = []
    for entry, profile in profiled(overview):
        encoder = entry.speed.stages["Encoder"].value if entry.speed else None
        timed = overview.results.timed_clips[:1]
        fastest = min((each.encoder_s for each in entry.variant.timings if each.clip in timed), default=math.inf)
        arithmetic = _floor(profile.encoder_operations, profile.peak_operations_per_s, "G operations", fastest)
        bandwidth = _floor(profile.encoder_bytes, profile.peak_bytes_per_s, "GB", fastest)
        floor, bound = max((arithmetic[0], "arithmetic"), (bandwidth[0], "bandwidth"))
        distance = Cell(f"{number(encoder / floor)}×", f"the {bound} floor") if encoder and floor else Cell(ABSENT)
        rows.append([name_cell(entry), milliseconds(encoder), arithmetic[1], bandwidth[1], distance])
    caption = (
        "A floor is the least time that the encoder's work could take at the device's measured peak rate. "
        "Distance is its time over the higher floor, and lower is better."
    )
    header = ["Variant", "Encoder", "Arithmetic floor", "Bandwidth floor", "Distance"]
    has_a_floor = any(cell.text != ABSENT or cell.note for row in rows for cell in cells(row[2:]))
    return without_empty_columns(table("Distance from the floors", header, rows if has_a_floor else [], caption))


def operator_tables(profile: Profile) -> Iterator[Table]:
    total = sum(operator.seconds for operator in profile.operators)
    if not total:
        return
    by_delegate: dict[tuple[str, str], float] = {}
    calls: Counter[tuple[str, str]] = Counter()
    for operator in profile.operators:
        key = operator.method, operator.delegate or CPU_KERNELS
        by_delegate[key] = by_delegate.get(key, 0.0) + operator.seconds
        calls[key] += operator.calls
    yield table(
        "",
        ["Method", "Delegate", "Calls", "Time", "Share"],
        (
            [*key, f"{calls[key]:,}", milliseconds(seconds), percent(seconds / total, 1)]
            for key, seconds in sorted(by_delegate.items(), key=lambda item: -item[1])
        ),
        prose=(1,),
    )
    ranked = sorted(profile.operators, key=lambda operator: -operator.seconds)
    rest = sum(operator.seconds for operator in ranked[OPERATORS_SHOWN:])
    yield table(
        "",
        ["Operator", "Method", "Delegate", "Calls", "Time", "Share"],
        (
            [
                o.operator,
                o.method,
                o.delegate or CPU_KERNELS,
                f"{o.calls:,}",
                milliseconds(o.seconds),
                percent(o.seconds / total, 1),
            ]
            for o in ranked[:OPERATORS_SHOWN]
        ),
        "From one traced inference, which tracing slows."
        + (f" The other operators take {milliseconds(rest)}." if rest else ""),
        prose=(0, 1, 2),
    )


def _floor(work: float | None, rate: float | None, unit: str, fastest: float) -> tuple[float, Cell]:
    if not work or not rate:
        return 0.0, Cell(ABSENT, f"{number(work / 1e9)} {unit}" if work else "")
    if work / rate > fastest:
        return 0.0, Cell(ABSENT, "the peak rate was mismeasured: the encoder beat it")
    return work / rate, Cell(milliseconds(work / rate), f"{number(work / 1e9)} {unit} at {number(rate / 1e9)} a second")
