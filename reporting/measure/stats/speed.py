"""A variant's speed on one clip, by the definitions of ExecuTorch's own Parakeet runner."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np

from reporting.measure.stats.intervals import Estimate, Samples, median_estimate, process_count, robust_deviation
from reporting.parakeet import names
from reporting.results.schema import Clip, Results, Timing, VariantResult

FEWEST_QUIET = 1 / 3
"""The share of a variant's samples that has to be undisturbed."""


@dataclass(frozen=True)
class Speed:
    clip: Clip
    timings: list[Timing]
    cold: bool
    """These are first calls, because the runner makes no others."""
    encoder_only: bool
    prolonged: bool = False
    """Sampling went on after a look at the first samples."""

    @property
    def busy(self) -> bool:
        """Too few samples were undisturbed, so these include the others."""
        return any(timing.busy for timing in self.timings)

    def seconds(self, timing: Timing) -> float:
        return timing.encoder_s if self.encoder_only else timing.total_s

    def samples_of(self, measure: Callable[[Timing], float]) -> Samples:
        return {(timing.process, timing.round): measure(timing) for timing in self.timings}

    @cached_property
    def samples(self) -> Samples:
        return self.samples_of(self.seconds)

    @cached_property
    def time(self) -> Estimate:
        return median_estimate(self.samples)

    @property
    def processes(self) -> int:
        return process_count(self.samples)

    @property
    def p90(self) -> float:
        return float(np.percentile(list(self.samples.values()), 90))

    @property
    def scatter(self) -> float:
        """A standard deviation that ignores outliers, relative to the median."""
        return robust_deviation(list(self.samples.values())) / self.time.value if self.time.value else 0.0

    @property
    def stages(self) -> dict[str, Estimate]:
        stages = {
            "Preprocessing": self.samples_of(lambda timing: timing.preprocess_s),
            "Encoder": self.samples_of(lambda timing: timing.encoder_s),
            "Decoding": self.samples_of(lambda timing: timing.decode_s or 0.0),
        }
        return {name: median_estimate(stages[name]) for name in (["Encoder"] if self.encoder_only else stages)}

    @property
    def encoder_rate(self) -> float | None:
        return _median_rate([(timing.frames, timing.preprocess_s + timing.encoder_s) for timing in self.timings])

    @property
    def decoder_rate(self) -> float | None:
        if self.encoder_only:
            return None
        return _median_rate([(timing.tokens, timing.decode_s or 0.0) for timing in self.timings])

    @property
    def rtfx(self) -> float | None:
        return None if self.encoder_only or not self.time.value else self.clip.seconds / self.time.value

    @property
    def outside_runtime(self) -> float | None:
        """The share of an inference spent outside the runtime's own calls."""
        shares = [
            1 - timing.runtime_s / timing.total_s for timing in self.timings if timing.runtime_s and timing.total_s
        ]
        return max(0.0, median(shares)) if shares else None


def weights_of(results: Results) -> str:
    return results.model.weights if results.model else names.weights_named(str(results.params.get("model")))


def table_clip(results: Results) -> Clip | None:
    return next((clip for clip in results.clips if [clip.id] == results.timed_clips[:1]), None)


def speed_of(results: Results, variant: VariantResult, clip: Clip | None = None) -> Speed | None:
    """From warm calls, or from first calls if the variant made no warm ones. By default on the table's clip."""
    clip = clip or table_clip(results)
    if clip is None or variant.error is not None:
        return None
    cold = not any(timing.phase == "warm" for timing in variant.timings)
    return _speed(results, variant, clip, cold)


def first_call_of(results: Results, variant: VariantResult) -> Speed | None:
    clip = table_clip(results)
    return _speed(results, variant, clip, cold=True) if clip and variant.error is None else None


def corpus_rtfx(results: Results, variant: VariantResult) -> float | None:
    """As the Open ASR Leaderboard defines it: all the audio over all the time taken to transcribe it."""
    calls = times_by_length(results, variant)
    spent = sum(seconds for _, seconds in calls)
    return sum(length for length, _ in calls) / spent if spent and weights_of(results) != "random" else None


def times_by_length(results: Results, variant: VariantResult) -> list[tuple[float, float]]:
    """Each recorded clip's length with the time that its one transcription took, in seconds, shortest first."""
    lengths = {clip.id: clip.seconds for clip in results.clips if not clip.condition}
    calls = [timing for timing in variant.timings if timing.phase == "corpus" and timing.clip in lengths]
    return sorted((lengths[each.clip], each.total_s) for each in _undisturbed(calls)) if variant.error is None else []


def _undisturbed(timings: list[Timing]) -> list[Timing]:
    """Those that are not `busy`. If they are too few to stand for the whole, or to give an interval, then all."""
    quiet = [timing for timing in timings if not timing.busy]
    processes, quiet_processes = ({timing.process for timing in each} for each in (timings, quiet))
    enough = len(quiet) >= FEWEST_QUIET * len(timings) and len(quiet_processes) >= min(2, len(processes))
    return quiet if enough else timings


def _speed(results: Results, variant: VariantResult, clip: Clip, cold: bool) -> Speed | None:
    phase = "first" if cold else "warm"
    timings = [timing for timing in variant.timings if timing.phase == phase and timing.clip == clip.id]
    prolonged = any(process.extra for process in variant.processes)
    return Speed(clip, _undisturbed(timings), cold, weights_of(results) == "random", prolonged) if timings else None


def _median_rate(counts_and_seconds: list[tuple[int, float]]) -> float | None:
    rates = [count / seconds for count, seconds in counts_and_seconds if count and seconds]
    return median(rates) if rates else None
