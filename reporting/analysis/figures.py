"""Every figure of a variant, declared once. The tables, the CSV, the gate and the site take theirs from here."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean, median
from typing import Literal

from reporting.analysis.entries import Entry
from reporting.analysis.speech import seconds_of
from reporting.analysis.wer import Score
from reporting.measure.stats.speed import Speed
from reporting.parakeet.text import UNKNOWN

Reader = Callable[[Entry], float | None]
Unit = Literal["number", "count", "bytes", "time", "duration", "share", "nats"]


@dataclass(frozen=True, kw_only=True)
class Gating:
    metric: str
    """Its name in checks and comparisons."""
    limit: str
    """The key of `gate` that holds its threshold."""
    rise: Literal["relative", "absolute"] = "relative"
    scores: Callable[[Entry], Score] | None = None
    """For a rate of words: its counts by clip."""
    expected: bool = False
    """Every measured variant has it, so its absence from both sides is a gap, not a figure that does not apply."""
    optional: bool = False
    """Not every runner or release gives it, so it is gated only where both sides have it."""


@dataclass(frozen=True, kw_only=True)
class Figure:
    column: str
    """In the CSV and in DataFrames, with its unit. Rates are fractions."""
    title: str
    meaning: str
    read: Reader
    unit: Unit = "number"
    better: Literal["lower", "higher"] = "lower"
    table: Literal["main", "timing", "speech"] = "main"
    gating: Gating | None = None

    @property
    def is_absolute(self) -> bool:
        return self.gating is not None and self.gating.rise == "absolute"


def _timed(read: Callable[[Speed], float | None], encoder_only: bool | None = None) -> Reader:
    def reading(entry: Entry) -> float | None:
        return read(entry.speed) if entry.speed and encoder_only in (None, entry.speed.encoder_only) else None

    return reading


def _peak(field: str) -> Reader:
    def reading(entry: Entry) -> float | None:
        peaks = [getattr(process, field) or 0 for process in entry.variant.processes]
        return None if entry.variant.simulated else max(peaks, default=0) or None

    return reading


def _lost_share(entry: Entry) -> float | None:
    clips = [clip for clip in entry.recorded.clips if clip.speech and clip.id in entry.variant.transcripts]
    if any(clip.id not in entry.lost_speech for clip in clips):
        return None  # Without word times only the clips that lost everything are known, which is no share of all.
    spoken = sum(seconds_of(clip.speech or []) for clip in clips)
    return sum(map(seconds_of, entry.lost_speech.values())) / spoken if spoken else None


def _punctuation(entry: Entry) -> float | None:
    rate = entry.rate_in(entry.recorded, entry.punctuation)
    return rate.value if rate else None


def _unknown_letters(entry: Entry) -> float | None:
    heard = entry.variant.transcripts
    texts = [heard[clip.id] for clip in entry.recorded.clips if clip.id in heard]
    return sum(text.count(UNKNOWN) for text in texts) if texts and entry.weights == "real" else None


def _of_processes(field: str) -> Reader:
    def reading(entry: Entry) -> float | None:
        values = [value for process in entry.variant.processes if (value := getattr(process, field)) is not None]
        return median(values) if values and entry.speed else None

    return reading


SIZE = Figure(
    column="size_bytes",
    title="Size",
    meaning="The files that an app would ship",
    read=lambda entry: entry.variant.size_bytes,
    unit="bytes",
    gating=Gating(metric="size", limit="size"),
)
TIME = Figure(
    column="time_s",
    title="Inference time",
    meaning="From audio to words, on one clip: the median and its 95% interval",
    read=_timed(lambda speed: speed.time.value),
    unit="time",
    gating=Gating(metric="latency", limit="latency", expected=True),
)
WER = Figure(
    column="wer",
    title="WER",
    meaning="Word error rate: words wrong, against the human transcripts",
    read=lambda entry: entry.wer,
    unit="share",
    gating=Gating(metric="WER", limit="wer", rise="absolute", scores=lambda entry: entry.labelled),
)
DISAGREEMENT = Figure(
    column="disagreement",
    title="Disagreement",
    meaning="Words that differ from what the fp32 reference heard",
    read=lambda entry: entry.disagreement,
    unit="share",
    gating=Gating(
        metric="disagreement", limit="wer", rise="absolute", scores=lambda entry: entry.agreement, optional=True
    ),
)
DIVERGENCE = Figure(
    column="kl_divergence",
    title="KL divergence",
    meaning="How far its token probabilities are from the fp32 reference's, a step, along the reference's own path",
    read=lambda entry: entry.divergence.kl.value if entry.divergence else None,
    unit="nats",
)
TOP_TOKEN = Figure(
    column="top_token_differs",
    title="Top token differs",
    meaning="The share of those steps at which its likeliest token is not the reference's",
    read=lambda entry: entry.divergence.top_differs if entry.divergence else None,
    unit="share",
)
MEMORY = Figure(
    column="peak_memory_bytes",
    title="Peak memory",
    meaning="The most RAM that one of its processes held",
    read=_peak("peak_memory_bytes"),
    unit="bytes",
    gating=Gating(metric="memory", limit="memory", expected=True),
)

CHANGED_WORDS = Figure(
    column="changed_words",
    title="Changed words",
    meaning="Words that differ from what the base run heard, in clips without a human transcript",
    read=lambda entry: None,
    unit="share",
    gating=Gating(metric="changed words", limit="max_disagreement", rise="absolute"),
)
"""It exists only between two runs."""
INVENTED_WORDS = Figure(
    column="invented_words",
    title="Invented words",
    meaning="Words written where no one speaks",
    read=lambda entry: sum(map(len, entry.invented_words.values())) if entry.invented_words else None,
    unit="count",
    table="speech",
    gating=Gating(metric="invented words", limit="invented_words", rise="absolute", optional=True),
)
COLD_START = Figure(
    column="cold_start_s",
    title="Cold start",
    meaning="From starting a process to its first transcript",
    read=_of_processes("cold_start_s"),
    unit="duration",
    table="timing",
    gating=Gating(metric="cold start", limit="cold_start"),
)

FIGURES = (
    SIZE,
    Figure(
        column="estimated_size_bytes",
        title="Estimated size",
        meaning="What a simulated variant would come to as an export for XNNPACK",
        read=lambda entry: entry.variant.simulation.size_bytes if entry.variant.simulation else None,
        unit="bytes",
    ),
    TIME,
    Figure(
        column="encoder_tokens_per_s",
        title="Encoder tokens/s",
        meaning="Frames of audio encoded in a second, preprocessing included",
        read=_timed(lambda speed: speed.encoder_rate),
        better="higher",
    ),
    Figure(
        column="decoder_tokens_per_s",
        title="Decoder tokens/s",
        meaning="Pieces of words written in a second of decoding",
        read=_timed(lambda speed: speed.decoder_rate),
        better="higher",
    ),
    Figure(
        column="rtfx",
        title="RTFx, timed clip",
        meaning="Seconds of audio transcribed in a second",
        read=_timed(lambda speed: speed.rtfx),
        better="higher",
    ),
    Figure(
        column="corpus_rtfx",
        title="RTFx, whole corpus",
        meaning="Seconds of audio transcribed in a second, over every clip",
        read=lambda entry: entry.corpus_rtfx,
        better="higher",
    ),
    WER,
    DISAGREEMENT,
    DIVERGENCE,
    TOP_TOKEN,
    MEMORY,
    Figure(
        column="gpu_memory_bytes",
        title="GPU memory",
        meaning="What the loaded model held on the GPU",
        read=_peak("gpu_memory_bytes"),
        unit="bytes",
        gating=Gating(metric="GPU memory", limit="memory"),
    ),
    Figure(
        column="load_s",
        title="Load time",
        meaning="Reading the model into a fresh process",
        read=_of_processes("load_s"),
        unit="duration",
    ),
    Figure(
        column="lost_speech",
        title="Speech without words",
        meaning="The share of the speech, as a voice activity detector hears it, that got no words",
        read=_lost_share,
        unit="share",
        table="speech",
        gating=Gating(metric="lost speech", limit="lost_speech", rise="absolute", optional=True),
    ),
    INVENTED_WORDS,
    Figure(
        column="punctuation_changes",
        title="Punctuation and case",
        meaning="Words that the reference heard too, and wrote with other punctuation or case",
        read=_punctuation,
        unit="share",
        table="speech",
        gating=Gating(
            metric="punctuation", limit="punctuation", rise="absolute", scores=lambda e: e.punctuation, optional=True
        ),
    ),
    Figure(
        column="word_time_drift_s",
        title="Word time drift",
        meaning="The mean distance of a word's start from the reference's",
        read=lambda entry: fmean(entry.word_time_shifts) if entry.word_time_shifts else None,
        unit="time",
        table="speech",
        gating=Gating(metric="word times", limit="word_times", rise="absolute", optional=True),
    ),
    Figure(
        column="unknown_letters",
        title="Unknown letters",
        meaning=f"Letters that the model's vocabulary lacks, each written as {UNKNOWN}",
        read=_unknown_letters,
        unit="count",
        table="speech",
    ),
    COLD_START,
    Figure(
        column="inference_p90_s",
        title="p90",
        meaning="Nine calls in ten were faster",
        read=_timed(lambda speed: speed.p90, encoder_only=False),
        unit="time",
        table="timing",
    ),
    Figure(
        column="first_call_s",
        title="First call",
        meaning="A fresh process's first inference",
        read=lambda entry: entry.first_call.time.value if entry.first_call else None,
        unit="time",
        table="timing",
    ),
    Figure(
        column="outside_runtime",
        title="Outside the runtime",
        meaning="The share of an inference spent between the runtime's own calls",
        read=_timed(lambda speed: speed.outside_runtime),
        unit="share",
        table="timing",
    ),
    Figure(
        column="joules_per_audio_second",
        title="GPU joules per audio second",
        meaning="The whole board's energy over back-to-back inferences",
        read=lambda entry: entry.variant.joules_per_audio_second,
        table="timing",
    ),
)
