"""What really ran: delegates, fallbacks, devices and their drivers."""

from collections.abc import Iterator, Mapping

from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.present.tables import Cell, Table, name_cell, table, without_empty_columns
from reporting.present.wording import ABSENT, DEVICE_KINDS, count, device_name, duration, listing, percent
from reporting.results.schema import Method, Results

FEATURES = {
    "storage_8bit": "8-bit storage",
    "storage_16bit": "16-bit storage",
    "float16": "float16",
    "integer_dot_product": "integer dot products",
}
# The program lists these among its operators, but they only move a delegate's inputs and outputs.
_TRANSFERS = ("et_copy::_h2d_copy", "et_copy::_d2h_copy")


def pairs(mapping: Mapping[str, object]) -> str:
    return ", ".join(f"{key} {value}" for key, value in mapping.items())


def partition_table(overview: Overview) -> Table:
    exports = [(entry, entry.variant.export) for entry in overview.entries if entry.variant.export]
    names = list(
        dict.fromkeys(m.name for _, export in exports for m in export.methods if m.delegates or m.cpu_operators)
    )
    rows: list[list[str | Cell]] = []
    for entry, export in exports:
        methods = {method.name: _partition(method) for method in export.methods}
        took = Cell(duration(export.seconds), "cached" if export.cached else "")
        share = "unknown" if export.quantized_share is None else percent(export.quantized_share, 1)
        rows.append([name_cell(entry), *(methods.get(name, Cell(ABSENT)) for name in names), share, took])
    caption = (
        "A delegate is a piece of the model that the backend runs. Any other operator falls back to the runtime's "
        "own CPU kernels. Fewer of both is usually faster."
    )
    header = ["Variant", *names, "Weights quantized", "Time to export"]
    return without_empty_columns(table("Delegates and CPU fallbacks", header, rows, caption if names else ""))


def fallback_table(overview: Overview) -> Table:
    rows: list[list[str | Cell]] = []
    for entry in overview.entries:
        export = entry.variant.export
        lines = [(m.name, _operators(m)) for m in export.methods if m.cpu_operators] if export else []
        made = export or entry.variant.simulation
        lines += [("note", note) for note in made.notes] if made else []
        rows += [["" if position else name_cell(entry), *line] for position, line in enumerate(lines)]
    return table("", ["Variant", "Method", "Operators on the CPU"], rows, prose=(1, 2))


def device_table(overview: Overview) -> Table:
    rows = [row for entry in overview.entries if (row := list(_device_row(entry)))]
    caption = "Features are what the device supports. Whether a runtime uses them also depends on how it was built."
    gpus = any(entry.variant.device and entry.variant.device.features for entry in overview.entries)
    header = ["Variant", "Device", "Runtime", "Evidence"]
    return without_empty_columns(table("Devices and runtimes", header, rows, caption if gpus else "", (1, 2, 3)))


def driver_table(results: Results) -> Table:
    rows: list[list[str | Cell]] = []
    for attempt in (attempt for machine in results.machines for attempt in machine.vulkan_drivers):
        found = "; ".join(map(device_name, attempt.devices))
        missing = f"Missing libraries: {', '.join(attempt.missing_libraries)}" if attempt.missing_libraries else ""
        outcome = Cell(found or attempt.error or "No device", missing, "" if found else "warn")
        rows.append([Cell(attempt.manifest), attempt.library, outcome])
    return table("Vulkan drivers tried", ["Manifest", "Library", "Result"], rows, prose=(0, 1, 2))


def _partition(method: Method) -> Cell:
    named = ", ".join(f"{calls} {name.removesuffix('Backend')}" for name, calls in method.delegates.items())
    delegates = named.replace("ExecutionProvider", " provider")
    transfers = sum(method.cpu_operators.get(name, 0) for name in _TRANSFERS)
    fallbacks = sum(method.cpu_operators.values()) - transfers
    note = count(fallbacks, "CPU operator") if fallbacks else "no CPU operator"
    return Cell(delegates or "no delegate", f"{note}, {count(transfers, 'GPU transfer')}" if transfers else note)


def _operators(method: Method) -> str:
    ranked = sorted(method.cpu_operators.items(), key=lambda item: -item[1])
    return ", ".join(f"{name} ×{calls}" for name, calls in ranked)


def _device_row(entry: Entry) -> Iterator[str | Cell]:
    device = entry.variant.device
    if device is None or not (entry.variant.timings or entry.variant.transcripts):
        return
    yield name_cell(entry)
    facts = [DEVICE_KINDS[device.kind], device.driver, pairs(device.details)]
    yield Cell(device.name, "; ".join(filter(None, facts)))
    yield pairs(entry.variant.runtime) or ABSENT
    named = {FEATURES.get(feature, feature): has for feature, has in device.features.items()}
    support = [
        f"{verb} {listing(features, len(features))}."
        for verb, wanted in (("Supports", True), ("Lacks", False))
        if (features := [feature for feature, has in named.items() if has is wanted])
    ]
    proof = " ".join(device.evidence)
    yield Cell(" ".join(support), proof) if support else Cell(proof or ABSENT)
