"""What a variant does after its timed rounds: transcribing, the check for leftover state, energy and a profile."""

import re
import time
from collections import Counter
from dataclasses import replace
from math import ceil
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

from reporting.backends.devices.nvml import gauge_of
from reporting.backends.registry import backend_named
from reporting.measure.plan import Window
from reporting.measure.recorder import Recorder
from reporting.measure.runner import Call, Fault, Trace
from reporting.parakeet.transcriber.joining import join, join_texts, text_of
from reporting.parakeet.transcriber.windows import bounds
from reporting.results.schema import SAMPLE_RATE, Clip, Divergence

# NVML's energy counter moves about ten times a second.
BURST_SECONDS = 1.5
# A sound runtime may drop a repetition or mishear a word at a joint. An overrun buffer leaves few words right.
_FEWEST_REPEATS, _SHARE_KEPT = 4, 0.6


def measure_energy(recorder: Recorder, clip: Clip) -> None:
    """The whole board's energy over back-to-back inferences."""
    gauge = gauge_of(recorder.variant.device)
    if gauge is None or recorder.runner.cold or "gpu" in recorder.variant.disturbances or gauge.joules() is None:
        return
    window = recorder.plan.windows(clip)[0]
    recorder.run_window(clip, window, "warm")
    before, audio_seconds, deadline = gauge.joules(), 0.0, time.monotonic() + BURST_SECONDS
    while time.monotonic() < deadline:
        recorder.run_window(clip, window, "warm")
        audio_seconds += window.seconds
    after = gauge.joules()
    if before is not None and after is not None and after > before:
        recorder.variant.joules_per_audio_second = (after - before) / audio_seconds


def transcribe(recorder: Recorder, clip: Clip) -> None:
    """Cut and joined as the shipped transcriber does it, but with no second try for speech that got no words."""
    key = f"{recorder.job and recorder.job.weights}/{clip.sha256}"
    calls = (_record_paths if recorder.is_reference else _measure_divergence)(recorder, clip, key)
    variant, windows = recorder.variant, bounds(clip.cuts, clip.overlaps, clip.samples)
    if timed := [call.words for call in calls if call.words is not None]:
        variant.words[clip.id] = list(join(zip(windows, timed, strict=True)))
        variant.transcripts[clip.id] = text_of(variant.words[clip.id])
    elif recorder.plan.decode:
        variant.transcripts[clip.id] = join_texts(windows, [call.text or "" for call in calls])


def _record_paths(recorder: Recorder, clip: Clip, key: str) -> list[Call]:
    paths = recorder.plan.paths[key] = []
    return recorder.run_clip(clip, "corpus", 0, lambda: paths.append(recorder.runner.record_path()))


def _measure_divergence(recorder: Recorder, clip: Clip, key: str) -> list[Call]:
    """It needs only the decoder again, since the worker still has the window's frames."""
    paths, found = iter(recorder.plan.paths.get(key, [])), list[Divergence | None]()

    def follow() -> None:
        found.append(recorder.runner.divergence_from(path) if (path := next(paths, None)) else None)

    calls = recorder.run_clip(clip, "corpus", 0, follow)
    if len(windows := list(filter(None, found))) == len(found):
        recorder.variant.divergence[clip.id] = Divergence(
            steps=sum(each.steps for each in windows),
            kl=sum(each.kl for each in windows),
            top_differs=sum(each.top_differs for each in windows),
        )
    return calls


def check_order(recorder: Recorder, clips: list[Clip]) -> None:
    """Long, short, long: a runtime that resizes its tensors can leave state behind between lengths."""
    if recorder.runner.cold or not recorder.plan.decode:
        return
    windows = [(clip, window) for clip in clips for window in recorder.plan.windows(clip)]
    short = min(windows, key=lambda pair: pair[1].samples)
    long = max(windows, key=lambda pair: pair[1].samples)
    if short[1].samples == long[1].samples:
        short = long[0], replace(long[1], samples=max(1, long[1].samples // 4))
    for round_index, (clip, window) in enumerate((long, short, long)):
        if window.samples == clip.samples:
            recorder.run_clip(clip, "order", round_index)
        else:
            recorder.run_window(clip, window, "order")


def check_long_input(recorder: Recorder) -> None:
    """For a doubtful runtime: some speech, repeated up to the export's bound, has to give its words again."""
    variant, bound = recorder.variant, recorder.plan.max_seconds
    if not backend_named(variant.backend).doubts_long_input(variant, bound):
        return
    window = max(recorder.first_text, key=lambda each: len(recorder.first_text[each]) / each.samples)
    repeats = max(_FEWEST_REPEATS, ceil(bound / window.seconds))
    piece = replace(window, samples=int(bound * SAMPLE_RATE) // repeats)
    with NamedTemporaryFile(prefix="parakeet-report-") as file:
        np.tile(piece.read(), repeats).tofile(file.name)
        whole = Window(file=file.name, offset=0, samples=repeats * piece.samples)
        once, heard = (
            re.findall(r"\w+", (recorder.runner.infer(each).text or "").casefold()) for each in (piece, whole)
        )
    kept = (Counter(once * repeats) & Counter(heard)).total()
    if not once or kept < _SHARE_KEPT * max(len(once) * repeats, len(heard)):
        raise Fault(
            "Its runtime does not tell its version, and is not shown to be right on long audio: "
            f"{piece.seconds:.1f} s of speech gave {len(once)} words, and {repeats} times that speech gave "
            f"{len(heard)}, of which {kept} match. Use a later runtime, or another precision."
        )


def trace(recorder: Recorder, clip: Clip, etdump: Path) -> Trace:
    """The measurements are complete, so a fault here costs the profile alone."""
    try:
        return recorder.runner.trace(recorder.plan.windows(clip)[0], etdump)
    except Fault as fault:
        recorder.warn(f"It has no profile. {fault}")
        return Trace(notes=[str(fault)])
