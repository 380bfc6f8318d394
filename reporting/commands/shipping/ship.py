"""`ship`: which export of a run may be shipped, and writing it as an app."""

import json
import shutil
from pathlib import Path
from typing import Any

from reporting.analysis.choice import candidate_of
from reporting.analysis.decision import Decision, decide
from reporting.analysis.entries import Entry
from reporting.backends.contract.variant import options_of
from reporting.backends.executorch.delegate import DATA_SUFFIX
from reporting.backends.registry import backend_named, devices_of, module_of, runs_on_executorch
from reporting.commands.output_folder import Folder, claim
from reporting.commands.shipping.pages import standing_of, write_pages
from reporting.commands.shipping.source import copy_source
from reporting.commands.shipping.trial import try_folder
from reporting.commands.stored import load
from reporting.export import cache
from reporting.measure.runners.upstream import write_tokenizer
from reporting.parakeet.decoding import FRAME_SECONDS
from reporting.parakeet.inference import MIN_SAMPLES
from reporting.parakeet.source import ModelFiles, resolve_model
from reporting.present.checks import checks_of
from reporting.present.choice import pick_text
from reporting.present.wording import brief, listing
from reporting.results.schema import SAMPLE_RATE, VariantResult
from reporting.system.errors import BadInput
from reporting.system.files import sha256_of, write_text
from reporting.system.privacy import folder_label
from reporting.system.schema import suggest
from reporting.system.terminal import notice


def ship(run: Folder, variant: str | None = None, *, out: Folder, untested: bool = False) -> Path:
    """Without `variant`, the run's pick. Unless `untested`, the folder has to give the measured words. Returns it."""
    decision = decide(load(run).results)
    entry = choose(decision, variant)
    files = cache.measured_files(entry.variant)  # Before the model, which may have to be downloaded.
    model, max_seconds = _measured_model(entry), entry.settings.max_seconds
    assert max_seconds
    with claim(out, "shipment") as output:
        with output.staging() as scratch:
            constants = _write_app(entry.variant, files, model, max_seconds, scratch)
            if not untested:
                try_folder(scratch, entry.results, entry.variant)
            write_pages(decision, entry, model, constants, not untested, scratch)
            _write_hashes(scratch)
            output.set_aside()
        notice(standing_of(decision, entry))
        notice("The folder was not tried." if untested else "Its transcribe.py gave the measured words.")
        return output.path


def _measured_model(entry: Entry) -> ModelFiles:
    measured = entry.model
    assert measured
    if folder_label(measured.name):
        raise BadInput(
            f"Shipping needs the model's tokenizer, and this copy of the run does not say where {measured.name} is. "
            "Ship the original, or copy its .results.json.local too."
        )
    model = resolve_model(measured.name)
    if model.info.fingerprint != measured.fingerprint:
        raise BadInput(f"The model {measured.name} has changed since the run, so its tokenizer may not fit. Run again.")
    return model


def _write_app(
    variant: VariantResult, files: list[Path], model: ModelFiles, max_seconds: float, folder: Path
) -> dict[str, Any]:
    """All that `transcribe.py` needs. Returns what decoding.json holds."""
    backend = backend_named(variant.backend)
    assert variant.export and backend.app_engine
    program, weights = _copy_export(variant, files, folder)
    write_tokenizer(model.tokenizer_file, folder / "tokenizer.json")
    engine = f"{module_of(backend, backend.app_engine)}:{backend.app_engine.partition(':')[2]}"
    api, device = options_of(variant).api, variant.device
    engine, *choosing = copy_source([engine, *filter(None, [devices_of(api).in_app])], folder)
    constants: dict[str, Any] = {
        "model_type": model.config.model_type,
        "engine": engine,
        "api": api,
        "device": {"name": device.name, "kind": device.kind, "chosen_by": choosing[0]} if choosing and device else None,
        "program": program,
        "weights": weights,
        "delegates": sorted({delegate for method in variant.export.methods for delegate in method.delegates}),
        "sample_rate": SAMPLE_RATE,
        "min_samples": MIN_SAMPLES,
        "max_samples": int(max_seconds * SAMPLE_RATE),
        "frame_seconds": FRAME_SECONDS,
        **model.config.constants(),
        **model.config.decoding_rules,
    }
    write_text(folder / "decoding.json", json.dumps(constants, indent=2) + "\n")
    return constants


def _write_hashes(folder: Path) -> None:
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    write_text(folder / "SHA256SUMS", "".join(f"{sha256_of(file)}  {file.relative_to(folder)}\n" for file in files))


def _copy_export(variant: VariantResult, files: list[Path], folder: Path) -> tuple[str, str | None]:
    """The names of the program and of its weights. ExecuTorch's get fixed names, and other files name each other."""
    program, *others = files
    name = backend_named(variant.backend).files[0]
    weights = Path(name).with_suffix(DATA_SUFFIX).name if others and runs_on_executorch(variant.backend) else None
    shutil.copyfile(program, folder / name)
    for file in others:
        shutil.copyfile(file, folder / (weights or file.name))
    return name, weights


def choose(decision: Decision, name: str | None) -> Entry:
    if failure := decision.overview.results.failure:
        raise BadInput(f"Nothing can be shipped from a run that stopped before its end. {brief(failure.message)}")
    entry = _default(decision) if name is None else _named(decision.overview.entries, name)
    if obstacle := _obstacle(entry):
        raise BadInput(f"{entry.label} cannot be shipped: {obstacle}")
    return entry


def _named(entries: list[Entry], name: str) -> Entry:
    named = [entry for entry in entries if name.casefold() in (entry.label.casefold(), entry.variant.name)]
    if len(named) != 1:
        labels = [entry.label for entry in entries]
        raise BadInput(
            f"{name!r} is not one of the run's variants.{suggest(name, labels)} It has {listing(labels, 20)}."
        )
    return named[0]


def _obstacle(entry: Entry) -> str | None:
    backend = backend_named(entry.variant.backend)
    if entry.outcome == "fails":
        return f"it failed. {brief(next(check.detail for check in checks_of(entry) if check.outcome == 'fails'))}"
    if not entry.measured:
        return f"it was not measured. {brief(checks_of(entry)[0].detail)}"
    if entry.variant.export is None:
        return "it runs in PyTorch, and has no exported file."
    if not backend.app_engine:
        return f"{backend.title} has no engine for an app. Name another export with --variant."
    return None


def _default(decision: Decision) -> Entry:
    """The pick. A run that compares no exports, such as one of a stand-in model, may still have only one to offer."""
    if decision.pick:
        return decision.pick.entry
    if decision.choices and not decision.picks:
        raise BadInput(f"{pick_text(decision)} To ship one all the same, name it with --variant.")
    passing = (each for each in decision.overview.entries if not _obstacle(each) and not candidate_of(each).excess)
    offered = [pick.entry for pick in decision.picks] or list(passing)
    if len(offered) == 1:
        return offered[0]
    if offered:
        raise BadInput(f"The run has no single pick. Choose with --variant: {listing([e.label for e in offered], 8)}.")
    raise BadInput("The run has no export that passed its checks and limits. Its report says why.")
