"""ExecuTorch's published phone figures, beside an Android run's own."""

from reporting.analysis.entries import Entry, machine_of
from reporting.analysis.overview import Overview
from reporting.analysis.wording import ABSENT, megabytes, number
from reporting.backends.registry import built_in
from reporting.measure.stats.speed import table_clip
from reporting.present.tables import Cell, Table, name_cell, table

SOURCE = "ExecuTorch pull request 18734"
DEVICE = "Samsung S24 (Adreno 750)"


def on_android(overview: Overview, entry: Entry) -> bool:
    variant, machine = entry.variant, machine_of(overview.results, entry.variant)
    runtime = variant.options.get("runtime") or overview.results.params.get("runtime") or {}
    by_adb = "runtime" in entry.backend.options and bool(runtime.get("adb"))
    return (
        by_adb or "adb" in variant.runtime.get("runner", "") or bool(machine and machine.system.startswith("Android"))
    )


def published_table(overview: Overview) -> Table:
    ours = [entry for entry in overview.entries if on_android(overview, entry) and entry.variant.precision == "8da4w"]
    rows: list[list[str | Cell]] = []
    for backend, theirs in ((each, row) for each in built_in() for row in each.published if ours):
        rates = number(theirs.encoder_rate), number(theirs.decoder_rate)
        figures = [megabytes(theirs.size_bytes), f"{theirs.seconds:.2f} s", *rates]
        rows.append([Cell(f"{theirs.name}, 8da4w", tone="muted"), Cell("Published", DEVICE, "muted")])
        rows[-1] += [Cell(figure, tone="muted") for figure in figures]
        for entry in ours:
            if entry.backend is backend and bool(entry.variant.options.get("force_fp16")) == theirs.force_fp16:
                rows.append([name_cell(entry), Cell("This run", entry.place), *_first_call(entry)])
    clip = table_clip(overview.results)
    caption = (
        f"Published figures are from {SOURCE}, on a {DEVICE} with one 7.2 s clip, and were not measured here. "
        "They are first calls, so ours in this table are first calls too"
    )
    caption += f", on a {clip.seconds:.1f} s clip." if clip else "."
    header = ["Variant", "Source", "Size", "First call", "Encoder tokens/s", "Decoder tokens/s"]
    return table("", header, rows, caption, prose=(1,))


def _first_call(entry: Entry) -> list[str]:
    size, speed = megabytes(entry.variant.size_bytes), entry.first_call
    if speed is None:
        return [size, ABSENT, ABSENT, ABSENT]
    time = ABSENT if speed.encoder_only else f"{number(speed.time.value)} s"
    return [size, time, number(speed.encoder_rate), number(speed.decoder_rate)]
