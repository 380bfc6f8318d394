"""Seeded copies of a run's clips under its `conditions`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from reporting.config.conditions import Condition
from reporting.config.run import Params
from reporting.corpus import effects
from reporting.corpus.audio import pcm_path, read_samples, speech_in, store
from reporting.corpus.clips import clip_of
from reporting.corpus.effects import Sound
from reporting.corpus.listing import seeded_rank
from reporting.results.schema import SAMPLE_RATE, Clip, Span
from reporting.system.errors import BadInput
from reporting.system.progress import Progress, Step

LONGEST_SECONDS = 60
_TALKERS = 6
_NO_SPEECH_CLIPS, _NO_SPEECH_SECONDS = 8, 5
_TRIES = 20


@dataclass(frozen=True)
class Copier:
    params: Params
    talkers: list[Clip]
    """The speech that babble is mixed from."""
    noises: list[Clip]
    """The user's own recordings of noise, if any."""

    def copies(self, clips: list[Clip], progress: Progress) -> Iterator[Clip]:
        """Every condition copies the same clips, so that its levels and the others can be compared."""
        ranked = sorted(
            clips, key=lambda clip: (not clip.speech, bool(clip.cuts), seeded_rank(self.params.seed, clip.sha256))
        )
        for condition in self.params.conditions:
            progress(Step("Copying clips:", note=condition.name))
            if condition.name == "no-speech":
                for number in range(self.params.condition_clips or _NO_SPEECH_CLIPS):
                    yield replace(self._without_speech(number), language=clips[0].language)
                continue
            for level in condition.levels or [None]:
                shortest = level if level and condition.name == "short" else 0
                for clip in [clip for clip in ranked if clip.seconds > shortest][: self.params.condition_clips]:
                    yield self._copy(clip, condition, level)

    def _copy(self, clip: Clip, condition: Condition, level: float | None) -> Clip:
        # The level is no part of the seed, so that only the level differs between the points of a plot.
        random, amount = self._random(condition.name, clip.sha256), level or 0.0
        start, stop = 0, min(clip.samples, LONGEST_SECONDS * SAMPLE_RATE)
        if condition.name == "short":
            length = round(amount * SAMPLE_RATE)
            onset = random.choice([span.start for span in clip.speech or []] or [0.0])
            start = min(round(onset * SAMPLE_RATE), clip.samples - length)
            stop = start + length
        sound = read_samples(pcm_path(clip), start, stop).astype(np.float64)
        delay, public = -start / SAMPLE_RATE, clip.public
        match condition.name:
            case "noise":
                noise = self._noise(len(sound), random) if self.noises else effects.pink_noise(len(sound), random)
                sound, public = effects.with_noise(sound, noise, amount), public and not self.noises
            case "babble":
                others = [talker for talker in self.talkers if talker.sha256 != clip.sha256]
                talkers = [others[at] for at in np.resize(random.permutation(len(others)), _TALKERS)]
                voices = [effects.at_level(_stretch(talker, len(sound), random), 1) for talker in talkers]
                sound = effects.with_noise(sound, np.sum(voices, axis=0), amount)
                public = public and all(talker.public for talker in talkers)
            case "reverb":
                sound = effects.in_a_room(sound, amount, random)
            case "telephone":
                sound = effects.over_a_telephone(sound)
            case "quiet":
                sound = effects.quieter(sound, amount)
            case "pause":
                sound, delay = np.pad(sound, round(amount * SAMPLE_RATE)), amount
        first, last = start / SAMPLE_RATE, stop / SAMPLE_RATE
        return replace(
            self._stored(sound),
            id=f"{clip.id}~{condition.name}" + ("" if level is None else f"{level:g}"),
            # Nothing says which words of the human transcript a part of the clip holds.
            reference=clip.reference if stop - start == clip.samples else None,
            language=clip.language,
            set=clip.set,
            public=public,
            condition=condition.name,
            level=level,
            source=clip.id,
            speech=[
                Span(start=max(span.start, first) + delay, end=min(span.end, last) + delay)
                for span in clip.speech or []
                if span.start < last and span.end > first
            ],
        )

    def _without_speech(self, number: int) -> Clip:
        """Every second one is the user's own noise, unless someone can be heard speaking in that stretch."""
        random, samples = self._random("no-speech", number), _NO_SPEECH_SECONDS * SAMPLE_RATE
        clip = self._stored(self._noise(samples, random)) if self.noises and number % 2 else None
        if clip is None or speech_in(pcm_path(clip)):
            clip = replace(self._stored(effects.without_speech(number, samples, random)), public=True)
        return replace(clip, id=f"~no-speech-{number + 1}", reference="", condition="no-speech", speech=[])

    def _noise(self, samples: int, random: Generator) -> Sound:
        for _ in range(_TRIES):
            recording = self.noises[random.integers(len(self.noises))]
            if effects.rms(noise := _stretch(recording, samples, random)):
                return noise
        raise BadInput(f"noise: {recording.path} is nearly all digital silence. Cut it down to the noise.")

    def _random(self, name: str, what: object) -> Generator:
        return np.random.default_rng(list(seeded_rank(self.params.seed, f"{name}:{what}")))

    def _stored(self, sound: Sound) -> Clip:
        return clip_of(store([effects.as_recorded(sound)]), self.params.max_seconds)


def _stretch(clip: Clip, samples: int, random: Generator) -> Sound:
    """From a random place. A recording that is too short is looped."""
    if clip.samples > samples:
        start = int(random.integers(clip.samples - samples))
        return read_samples(pcm_path(clip), start, start + samples).astype(np.float64)
    whole = read_samples(pcm_path(clip), 0, clip.samples).astype(np.float64)
    return np.resize(np.roll(whole, random.integers(clip.samples)), samples)
