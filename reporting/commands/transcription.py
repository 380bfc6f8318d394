"""Transcribes files with one variant, by the same stages and workers as a run."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reporting.commands import stages
from reporting.commands.runs.project import Overrides
from reporting.commands.runs.run_folder import new_results
from reporting.config.load import load_params
from reporting.corpus.load import clip_from_file
from reporting.measure.stage import transcribe_clips
from reporting.notebook.cell_progress import show_progress
from reporting.system.errors import BadInput, ReportError
from reporting.system.progress import Step


def transcripts(audio: Sequence[str | Path], variant: str, overrides: Overrides) -> Iterator[str]:
    if isinstance(overrides, Mapping):
        params = load_params(None, {"variants": [variant], **overrides})
    else:
        params = load_params(None, [f"variants={json.dumps([variant])}", *overrides])
    if len(params.variants) != 1:
        raise BadInput(f"transcribe takes one variant, not {len(params.variants)}.")
    if params.model_of(params.variants[0]) == "random":
        raise BadInput("`random` weights are never decoded, so there is nothing to transcribe. Name another model.")
    results = new_results(params)
    clips = [clip_from_file(Path(file).expanduser(), params.max_seconds) for file in audio]
    # Two files may share a name.
    results.clips = [replace(clip, id=f"{number}-{clip.id}") for number, clip in enumerate(clips, 1)]
    with show_progress("Preparing") as progress:
        stages.check_devices(params, results, progress)
        stages.check_exporters(params, results, progress)
        stages.export(params, results, progress)
        (outcome,) = results.variants
        if outcome.status != "ok":
            raise ReportError("\n".join(filter(None, [f"{outcome.name}: {outcome.error}", outcome.log_tail])))
        if outcome.device and outcome.device.kind == "software":
            progress(Step(f"Running on {outcome.device.name}, a software renderer"))
        if results.model and results.model.weights != "real":
            progress(Step("The model is a seeded stand-in, so its transcripts mean nothing"))
    yield from transcribe_clips(params, results, results.clips)
