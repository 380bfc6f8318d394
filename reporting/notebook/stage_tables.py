"""The tables that the notebooks show of a stage's results."""

from collections.abc import Callable, Iterable
from math import isnan
from typing import Any

import pandas as pd

from reporting.notebook.views import COLOURS
from reporting.present.formats.records import accuracy_records, check_records, clip_records
from reporting.present.wording import number
from reporting.results.schema import Results
from reporting.system.errors import BadInput

Records = Iterable[dict[str, Any]]
MEGABYTE = 1e6


_MARKS = {"fails": "FAIL", "failed": "FAIL", "undecided": "UNDECIDED"}


class ReadableFrame(pd.DataFrame):  # type: ignore[misc]
    """The data as it is, displayed for reading."""

    def _repr_html_(self) -> str:
        shown = pd.DataFrame(self).drop(columns=["passed"], errors="ignore").dropna(axis=1, how="all").map(_readable)
        shown = shown.loc[:, (shown != "").any()].rename(columns=lambda name: str(name).replace("_", " "))
        if shown.empty:
            return "<p>Nothing to show for this run.</p>"
        # Jupyter would typeset the text between two dollar signs of a transcript or a name.
        with pd.option_context("display.html.use_mathjax", False, "display.max_colwidth", 200):
            html = str(shown.to_html(index=False, max_rows=pd.get_option("display.max_rows"), border=0))
        for value, word in _MARKS.items():
            html = html.replace(f"<td>{value}</td>", f'<td style="color: {COLOURS[word]}"><b>{value}</b></td>')
        return html


def _readable(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "" if isnan(value) else f"{value:,.0f}" if value.is_integer() else number(value)
    return ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)


def table(results: Results, name: str) -> pd.DataFrame:
    if name not in _TABLES:
        raise BadInput(f"There is no table {name!r}. The tables are {', '.join(_TABLES)}.")
    return ReadableFrame(list(_TABLES[name](results)))


def _devices(results: Results) -> Records:
    for variant in results.variants:
        device = variant.device
        place = {"device": device.name, "kind": device.kind, "driver": device.driver} if device else {}
        yield {"variant": variant.name, "status": variant.status, **place, "note": variant.error or ""}


def _drivers(results: Results) -> Records:
    for attempt in (attempt for machine in results.machines for attempt in machine.vulkan_drivers):
        for device in attempt.devices:
            yield {"manifest": attempt.manifest, "device": device.name, "kind": device.kind, **device.features}
        if not attempt.devices:
            yield {"manifest": attempt.manifest, "error": attempt.error, "missing": attempt.missing_libraries}


def _exports(results: Results) -> Records:
    for variant in results.variants:
        row: dict[str, Any] = {"variant": variant.name, "status": variant.status}
        if export := variant.export:
            row |= {"size, MB": export.size_bytes / MEGABYTE, "export, s": export.seconds, "cached": export.cached}
            row["share quantized"] = export.quantized_share
        yield row | {"note": variant.error or ("" if variant.export else "runs without an export")}


def _methods(results: Results) -> Records:
    for variant in results.variants:
        for method in variant.export.methods if variant.export else ():
            delegates, operators = (
                ", ".join(f"{count} × {name}" for name, count in counts.items())
                for counts in (method.delegates, method.cpu_operators)
            )
            yield {"variant": variant.name, "method": method.name, "delegates": delegates, "CPU operators": operators}


def _processes(results: Results) -> Records:
    for variant in results.variants:
        for process in variant.processes:
            memory = process.peak_memory_bytes and process.peak_memory_bytes / MEGABYTE
            yield {"variant": variant.name, "process": process.index, "load, s": process.load_s, "peak, MB": memory}


def _phases(results: Results) -> Records:
    for variant in results.variants:
        for phase in dict.fromkeys(timing.phase for timing in variant.timings):
            timings = [timing for timing in variant.timings if timing.phase == phase]
            row = {"variant": variant.name, "phase": phase, "calls": len(timings)}
            for stage in ("preprocess", "encoder", "decode"):
                row[f"{stage}, ms"] = (
                    1000 * pd.Series([getattr(t, f"{stage}_s") for t in timings], dtype=float).median()
                )
            yield row


def _transcripts(results: Results) -> Records:
    for clip in results.clips:
        for variant in results.variants:
            if clip.id in variant.transcripts:
                yield {"clip": clip.id, "variant": variant.name, "transcript": variant.transcripts[clip.id]}


_TABLES: dict[str, Callable[[Results], Records]] = {
    "clips": clip_records,
    "accuracy": accuracy_records,
    "devices": _devices,
    "drivers": _drivers,
    "exports": _exports,
    "methods": _methods,
    "processes": _processes,
    "phases": _phases,
    "transcripts": _transcripts,
    "checks": check_records,
}
