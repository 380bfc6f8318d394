"""ExecuTorch's published phone figures, beside an Android run's own."""

from typing import NamedTuple

from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.measure.stats.speed import table_clip
from reporting.present.tables import Cell, Table, name_cell, table
from reporting.present.wording import ABSENT, megabytes, number

SOURCE = "ExecuTorch pull request 18734"
DEVICE = "Samsung S24 (Adreno 750)"


class Published(NamedTuple):
    backend: str
    name: str
    force_fp16: bool
    size_bytes: float
    seconds: float
    encoder_rate: float
    decoder_rate: float


PUBLISHED = (
    Published("xnnpack", "XNNPACK", False, 686e6, 0.56, 188, 657),
    Published("vulkan", "Vulkan", False, 781e6, 0.46, 275, 373),
    Published("vulkan", "Vulkan force_fp16", True, 550e6, 0.32, 360, 746),
)


def on_android(entry: Entry) -> bool:
    return entry.machine is not None and entry.machine.system.startswith("Android")


def published_table(overview: Overview) -> Table:
    ours = [entry for entry in overview.entries if on_android(entry) and entry.variant.precision == "8da4w"]
    rows: list[list[str | Cell]] = []
    for theirs in PUBLISHED if ours else ():
        rates = number(theirs.encoder_rate), number(theirs.decoder_rate)
        figures = [megabytes(theirs.size_bytes), f"{theirs.seconds:.2f} s", *rates]
        rows.append([Cell(f"{theirs.name}, 8da4w", tone="muted"), Cell("Published", DEVICE, "muted")])
        rows[-1] += [Cell(figure, tone="muted") for figure in figures]
        for entry in ours:
            if (entry.variant.backend, entry.options.force_fp16) == (theirs.backend, theirs.force_fp16):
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
