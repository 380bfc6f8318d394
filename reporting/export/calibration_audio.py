"""Puts the run's calibration audio where exports and simulations find it."""

import hashlib
import json
import random
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from safetensors.numpy import save_file

from reporting.config.run import Params
from reporting.corpus.audio import pcm_path
from reporting.corpus.load import load_corpus
from reporting.parakeet.quantization import AUDIO_FILE
from reporting.results.schema import SAMPLE_RATE, Calibration, Clip
from reporting.system.errors import BadInput
from reporting.system.files import replacing
from reporting.system.leases import hold
from reporting.system.paths import cache_folder
from reporting.system.progress import Progress

MOST_SECONDS, _MOST_CLIPS = 600, 200
_SHORTEST_SAMPLES = SAMPLE_RATE // 2
_LITTLE_SECONDS = 120


@dataclass(frozen=True)
class CalibrationAudio:
    windows: list[tuple[Clip, int, int]]
    """Each with its first sample, and the one after its last."""

    @property
    def seconds(self) -> float:
        return sum(end - start for _, start, end in self.windows) / SAMPLE_RATE

    def warnings(self, scored: list[Clip]) -> list[str]:
        warnings = []
        if self.seconds < _LITTLE_SECONDS:
            warnings.append(
                f"It was calibrated on only {self.seconds:.0f} s of audio. On Parakeet TDT, 6 minutes of varied speech "
                "left about a quarter less rounding error than 25 s. Name yours as `calibration`: it needs no labels."
            )
        heard = {clip.sha256 for clip, _, _ in self.windows}
        if shared := [clip.id for clip in scored if clip.sha256 in heard]:
            warnings.append(
                f"Its calibration audio overlaps the scored clips: {len(shared)} of {len(scored)}, such as "
                f"{shared[0]}. Its accuracy on those flatters it. Keep `calibration` and `audio` apart."
            )
        return warnings

    def store(self, model_fingerprint: str) -> Calibration:
        """In a folder of the cache that is named by the key, where the calibration's results are kept too."""
        identity = [model_fingerprint, [(clip.sha256, start, end) for clip, start, end in self.windows]]
        folder = cache_folder("calibration") / hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:24]
        hold(folder)
        folder.mkdir(exist_ok=True)
        folder.touch()
        if not (folder / AUDIO_FILE).exists():
            audio = {
                str(number): np.fromfile(pcm_path(clip), "<f4", count=end - start, offset=start * 4)
                for number, (clip, start, end) in enumerate(self.windows)
            }
            with replacing(folder / AUDIO_FILE) as scratch:
                save_file(audio, scratch)
        return Calibration(key=folder.name, clips=len({clip.id for clip, _, _ in self.windows}), seconds=self.seconds)


def calibration_audio(params: Params, progress: Progress) -> CalibrationAudio:
    """Up to MOST_SECONDS of it. The choice ignores `seed` and `limit`, so scoring other clips makes no new export."""
    own = params.model_copy(update={"limit": _MOST_CLIPS, "seed": 0, "reference_column": None, "audio_split": None})
    clips = {clip.sha256: clip for clip in load_corpus(own, progress, audio=params.calibration or "sample")}
    windows = [
        (clip, start, end)
        for _, clip in sorted(clips.items())
        for start, end in pairwise([0, *clip.cuts, clip.samples])
        if end - start >= _SHORTEST_SAMPLES
    ]
    if not windows:
        raise BadInput("`calibration` has no clip of half a second or more. Name some minutes of speech.")
    random.Random(0).shuffle(windows)
    within = np.cumsum([end - start for _, start, end in windows]) <= MOST_SECONDS * SAMPLE_RATE
    return CalibrationAudio(windows[: within.sum()])
