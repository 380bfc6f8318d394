"""Chooses the run's calibration audio, and puts it where exports and simulations find it."""

import random
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
from safetensors.numpy import save_file

from reporting.backends.contract.recipe import Recipe
from reporting.backends.contract.variant import keys_of, options_of
from reporting.config.run import Params
from reporting.corpus.audio import pcm_path, read_samples
from reporting.corpus.load import load_corpus
from reporting.export.child import run_to_end
from reporting.parakeet.quantization import AUDIO_FILE
from reporting.parakeet.source import ModelFiles
from reporting.parakeet.transcriber.windows import bounds
from reporting.results.schema import SAMPLE_RATE, Calibration, Clip, Results, VariantResult
from reporting.system.errors import BadInput
from reporting.system.files import hash_of, replacing
from reporting.system.leases import hold
from reporting.system.paths import cache_folder
from reporting.system.progress import Progress, Step

MOST_SECONDS, _MOST_CLIPS = 600, 200
_SHORTEST_SAMPLES = SAMPLE_RATE // 2
_ENOUGH_SECONDS = 120


def recipe_of(variant: VariantResult, max_seconds: float) -> Recipe:
    folder = str(cache_folder("calibration") / variant.calibration.key) if variant.calibration else None
    return replace(Recipe.of(keys_of(variant), max_seconds), calibration=folder)


def store_audio(params: Params, results: Results, models: dict[str, ModelFiles], progress: Progress) -> None:
    sound = [variant for variant in results.variants if variant.status == "ok"]
    if needing := [variant for variant in sound if options_of(variant).needs_audio]:
        audio = calibration_audio(params, results.clips, progress)
        for variant in needing:
            variant.calibration = audio.store(models[variant.name].info.fingerprint)
            variant.warnings += audio.warnings


def prepare_calibration(params: Params, results: Results, models: dict[str, ModelFiles], progress: Progress) -> None:
    """An export calibrates in its own process. A simulation does it now, where it has progress and `export_timeout`."""
    store_audio(params, results, models, progress)
    for variant in (each for each in results.variants if each.simulated and each.calibration and each.status == "ok"):
        recipe = asdict(recipe_of(variant, params.max_seconds))
        request = {"calibrate": True, "model": str(models[variant.name].folder), "recipe": recipe}
        run_to_end(request, variant, params.export_timeout, {}, partial(_show, progress, variant.name))


def _show(progress: Progress, name: str, step: str) -> None:
    progress(Step("Calibrating", note=f"{name}: {step}"))


@dataclass(frozen=True)
class CalibrationAudio:
    windows: list[tuple[Clip, int, int]]
    """Each with its first sample, and the one after its last."""

    @property
    def seconds(self) -> float:
        return sum(end - start for _, start, end in self.windows) / SAMPLE_RATE

    @property
    def warnings(self) -> list[str]:
        if self.seconds >= _ENOUGH_SECONDS:
            return []
        return [
            f"It was calibrated on only {self.seconds:.0f} s of audio. On Parakeet TDT, 6 minutes of varied speech "
            "left about a quarter less rounding error than 25 s. Name yours as `calibration`: it needs no labels."
        ]

    def store(self, model_fingerprint: str) -> Calibration:
        """In a folder of the cache that is named by the key, where the calibration's results are kept too."""
        identity = [model_fingerprint, [(clip.sha256, start, end) for clip, start, end in self.windows]]
        folder = cache_folder("calibration") / hash_of(identity)[:24]
        hold(folder)
        folder.mkdir(exist_ok=True)
        folder.touch()
        if not (folder / AUDIO_FILE).exists():
            audio = {str(at): read_samples(pcm_path(clip), *span) for at, (clip, *span) in enumerate(self.windows)}
            with replacing(folder / AUDIO_FILE) as scratch:
                save_file(audio, scratch)
        hashes = sorted({clip.sha256 for clip, _, _ in self.windows})
        return Calibration(key=folder.name, clips=len(hashes), seconds=self.seconds, clip_hashes=hashes)


def calibration_audio(params: Params, scored: list[Clip], progress: Progress) -> CalibrationAudio:
    """Up to MOST_SECONDS of it. Its own choice ignores `seed` and `limit`, so that other clips need no new export."""
    own = params.model_copy(update={"limit": _MOST_CLIPS, "limit_minutes": None, "seed": 0})
    offered = load_corpus(own, progress, audio=params.calibration or "sample")
    recorded = _by_hash(clip for clip in scored if not clip.condition)
    if params.decide_seconds and not params.calibration:
        offered += _within(recorded.values(), _ENOUGH_SECONDS)
    # A clip that guides a variant is no evidence for it, so at least half of the scored speech is kept apart.
    clips = _by_hash(offered)
    shared = [clip for digest, clip in clips.items() if digest in recorded]
    held_out = _within(shared, sum(clip.seconds for clip in recorded.values()) / 2)
    windows = [
        (clip, start, end)
        for clip in clips.values()
        if clip.sha256 not in recorded or clip in held_out
        for start, end in bounds(clip.cuts, clip.overlaps, clip.samples)
        if end - start >= _SHORTEST_SAMPLES
    ]
    if not windows:
        raise BadInput(
            "`calibration` has no clip of half a second or more, apart from the speech that is scored. "
            "Name some minutes of other speech."
        )
    random.Random(0).shuffle(windows)
    within = np.cumsum([end - start for _, start, end in windows]) <= MOST_SECONDS * SAMPLE_RATE
    return CalibrationAudio(windows[: within.sum()])


def _by_hash(clips: Iterable[Clip]) -> dict[str, Clip]:
    """In the order of their hashes, which mixes sets and speakers, and does not depend on names or transcripts."""
    return {clip.sha256: clip for clip in sorted(clips, key=lambda clip: clip.sha256)}


def _within(clips: Iterable[Clip], seconds: float) -> list[Clip]:
    """Each in turn that still fits."""
    chosen = []
    for clip in clips:
        if clip.seconds <= seconds:
            chosen.append(clip)
            seconds -= clip.seconds
    return chosen
