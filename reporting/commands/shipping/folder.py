"""Writes the shipped files."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reporting.analysis.comparability import hardware_of
from reporting.analysis.entries import Entry
from reporting.analysis.figures import FIGURES, title_of
from reporting.analysis.overview import Overview
from reporting.analysis.ranking import Candidate, candidate_of
from reporting.analysis.verdict import verdict_of
from reporting.backends.executorch.delegate import DATA_SUFFIX, PROGRAM
from reporting.export import cache
from reporting.measure.runners.upstream_formats import write_tokenizer
from reporting.measure.stats.speed import table_clip
from reporting.parakeet.config import HOP, SUBSAMPLING
from reporting.parakeet.inference import MIN_SAMPLES
from reporting.parakeet.source import ModelFiles, resolve_model
from reporting.parakeet.tdt import Tdt
from reporting.parakeet.tdt.decoding import DURATIONS, MAX_SYMBOLS_PER_FRAME
from reporting.present.escaping import markdown
from reporting.results.schema import SAMPLE_RATE, Export
from reporting.system.errors import BadInput
from reporting.system.files import sha256_of, write_text

HERE = Path(__file__).parent
WEIGHTS = Path(PROGRAM).with_suffix(DATA_SUFFIX).name
# NVIDIA publishes these under CC BY 4.0. Of any other model the licence is not known here.
LICENSED = ("nvidia/parakeet-tdt-0.6b-v3", "nvidia/parakeet-ctc-0.6b")


def write_shipment(overview: Overview, entry: Entry, folder: Path) -> None:
    export, model = entry.variant.export, _model_of(entry)
    assert export
    has_weights = _copy_program(entry, export, folder)
    write_tokenizer(model.tokenizer_file, folder / "tokenizer.json")
    shutil.copyfile(HERE / "transcribe.py", folder / "transcribe.py")
    constants = _constants(entry, export, model, has_weights)
    write_text(folder / "decoding.json", json.dumps(constants, indent=2) + "\n")
    pages = Environment(loader=FileSystemLoader(HERE), undefined=StrictUndefined, trim_blocks=True)
    pages.filters["text"] = lambda value: markdown(str(value))
    facts = _facts(overview, entry, model) | {"constants": constants, "export": export}
    for name in ("README.md", "NOTICE.md"):
        write_text(folder / name, pages.get_template(f"{name}.j2").render(facts) + "\n")
    write_text(folder / "SHA256SUMS", "".join(f"{sha256_of(file)}  {file.name}\n" for file in sorted(folder.iterdir())))


def _model_of(entry: Entry) -> ModelFiles:
    measured = entry.model
    assert measured
    model = resolve_model(measured.name)
    if model.info.fingerprint != measured.fingerprint:
        raise BadInput(f"The model {measured.name} has changed since the run, so its tokenizer may not fit. Run again.")
    return model


def _copy_program(entry: Entry, export: Export, folder: Path) -> bool:
    """Only the very bytes that were measured. Returns whether the weights are in a file of their own."""
    ready = entry.variant.options.get("program")
    if not (Path(ready).is_file() if ready else cache.lookup(export.key)):
        where = ready or "this machine's cache"
        raise BadInput(f"The export of {entry.label} is no longer whole in {where}. Run again, then ship that run.")
    program, data = cache.program_files(entry.variant)
    if sha256_of(Path(shutil.copyfile(program, folder / PROGRAM))) != export.sha256:
        raise BadInput(f"{program} is not the file that was measured. Run again, then ship that run.")
    return bool(data and shutil.copyfile(data, folder / WEIGHTS))


def _constants(entry: Entry, export: Export, model: ModelFiles, has_weights: bool) -> dict[str, Any]:
    tdt = {"durations": DURATIONS, "max_symbols_per_frame": MAX_SYMBOLS_PER_FRAME}
    return {
        "model_type": model.config.model_type,
        "program": PROGRAM,
        "weights": WEIGHTS if has_weights else None,
        "delegates": sorted({delegate for method in export.methods for delegate in method.delegates}),
        "sample_rate": SAMPLE_RATE,
        "min_samples": MIN_SAMPLES,
        "max_samples": int(entry.results.params["max_seconds"] * SAMPLE_RATE),
        "frame_seconds": HOP * SUBSAMPLING / SAMPLE_RATE,
        **model.config.constants(),
        **(tdt if isinstance(model.config, Tdt) else {}),
    }


def _facts(overview: Overview, entry: Entry, model: ModelFiles) -> dict[str, Any]:
    measured = [(figure, figure.read(entry)) for figure in FIGURES if figure.table == "main"]
    candidate: Candidate | None = candidate_of(entry) if overview.weights == "real" else None
    return {
        "entry": entry,
        "results": overview.results,
        "verdict": verdict_of(overview),
        "candidate": candidate,
        "hardware": hardware_of(entry),
        "clip": table_clip(overview.results),
        "figures": [(title_of(f, [entry]), f.show(value), f.meaning) for f, value in measured if value is not None],
        "model": model.info,
        "config": asdict(model.config) | {"frame_width": model.config.frame_width, "title": model.config.title},
        "licensed": model.info.name.partition("@")[0] in LICENSED,
        "float": "f16" if entry.variant.precision == "fp16" else "f32",
    }
