"""What each variant is, in a line, for a reader who cannot decode its name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.backends.contract.variant import options_of
from reporting.backends.registry import backend_named
from reporting.config.choices import ALL_PARTS
from reporting.present.palette import variant_colour
from reporting.present.tables import Cell
from reporting.present.wording import listing
from reporting.results.schema import Results, VariantResult

KINDS = {"cpu": "the CPU", "gpu": "the GPU", "software": "a software renderer"}


def legend_of(overview: Overview) -> list[Cell]:
    """A device or a model is named only where that tells variants apart."""
    entries = overview.entries
    kinds = {entry.place: entry.variant.device.kind for entry in entries if entry.variant.device}
    places = {
        name: KINDS.get(kind, name) if [*kinds.values()].count(kind) == 1 else name for name, kind in kinds.items()
    }
    models = {entry.model.name for entry in entries if entry.model}
    key = []
    for entry in entries:
        line = describe(entry, places.get(entry.place, ""))
        line += f" The model is {entry.model.name}." if entry.model and len(models) > 1 else ""
        key.append(Cell(entry.label, line, colour=variant_colour(entry.variant.name)))
    return key


def describe(entry: Entry, place: str = "") -> str:
    variant = entry.variant
    if variant.simulated:
        what = "A simulation in PyTorch"
    elif entry.is_eager:
        what = "The original model in PyTorch"
    else:
        what = (
            f"{'A ready program' if entry.options.program else 'An export'} for {backend_named(variant.backend).title}"
        )
    line = ", ".join([f"{what} on {place}" if place else what, _numbers(variant.precision), *_options(entry)])
    roles = {
        "It is the reference.": entry.is_reference,
        f"Its base is {entry.options.base}.": entry.options.base,
        "As an experiment, it decides nothing.": entry.is_experiment,
    }
    return " ".join([f"{line}.", *(role for role, plays in roles.items() if plays)])


def _numbers(precision: str) -> str:
    if found := re.fullmatch(r"(fp|int)(\d+)", precision):
        return f"in {found[2]}-bit {'floats' if found[1] == 'fp' else 'integers'}"
    if found := re.fullmatch(r"(?:(\d+)da)?(\d+)w", precision):
        return f"with {found[2]}-bit weights" + (f" and {found[1]}-bit activations" if found[1] else "")
    return f"in {precision}"


def _options(entry: Entry) -> Iterator[str]:
    """Those that differ from their defaults."""
    options = entry.options
    if options.force_fp16:
        yield "computing in 16-bit floats"
    if (size := options.group_size) != 32:
        yield f"{size} weights to a scale" if size else "one scale for each row"
    if (parts := tuple(options.quantize)) and parts != ALL_PARTS:
        yield f"quantizing only {listing([part.replace('_', '-') for part in parts], len(parts))}"
    if layers := options.keep_float:
        yield f"leaving {'layers' if layers[1:] else 'layer'} {listing([*map(str, layers)], 6)} unquantized"
    if bits := options.bits:
        yield f"with bits set for {listing([f'{key} ({width})' for key, width in bits.items()], 6)}"
    if options.calibrated:
        yield "rounded to suit the calibration audio"
    if budget := options.budget_mb:
        yield f"giving 8 bits to its most sensitive parts, up to {budget:g} MB"
    for key, function in functions_of(entry.variant).items():
        yield f"{'edited' if key == 'edit' else 'rounded'} by your function {function.name}"
    if (embedding := options.embedding) != "float":
        yield f"storing the embedding in {embedding.removesuffix('w')} bits"
    if decoder := options.decoder_backend:
        yield f"decoding on the CPU with {backend_named(decoder).title}"
    if options.graph == "plain":
        yield "from the untuned graph"
    if (split := options.split) != 1:
        yield f"splitting long sums {split} ways"
    if partitioner := options.partitioner:
        yield f"setting the partitioner's {listing(list(partitioner))}"
    if options.export_python or options.executorch:
        yield "made by an ExecuTorch of its own"


class Source(NamedTuple):
    name: str
    text: str


def functions_of(variant: VariantResult) -> dict[str, Source]:
    options = options_of(variant)
    found = {"edit": options.edit, "rounding": options.rounding}
    return {key: Source(each["name"], each["source"]) for key, each in found.items() if each}


def sources_of(results: Results) -> list[Source]:
    return list(dict.fromkeys(source for variant in results.variants for source in functions_of(variant).values()))
