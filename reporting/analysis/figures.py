"""Every figure of a variant, declared once. The tables, the CSV, the gate and the site take theirs from here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from reporting.analysis import wording
from reporting.analysis.entries import Entry
from reporting.measure.stats.speed import Speed

Reading = Callable[[Entry], float | None]


@dataclass(frozen=True, kw_only=True)
class Gating:
    metric: str
    """Its name in checks and comparisons."""
    limit: str
    """The key of `gate` that holds its threshold."""
    evidence: Literal["times", "amount", "words"] = "amount"
    expected: bool = False
    """Every measured variant has it, so its absence from both sides is a gap, not a figure that does not apply."""


@dataclass(frozen=True, kw_only=True)
class Figure:
    column: str
    """In the CSV and in DataFrames, with its unit. Rates are fractions."""
    title: str
    meaning: str
    read: Reading
    show: Callable[[float | None], str] = wording.number
    better: Literal["lower", "higher"] = "lower"
    table: Literal["main", "timing"] = "main"
    gating: Gating | None = None
    """A gated figure is also charted by the site."""

    @property
    def explanation(self) -> str:
        return f"{self.meaning}. {self.better.capitalize()} is better."


def _timed(read: Callable[[Speed], float | None], encoder_only: bool | None = None) -> Reading:
    def reading(entry: Entry) -> float | None:
        return read(entry.speed) if entry.speed and encoder_only in (None, entry.speed.encoder_only) else None

    return reading


def _peak(field: str) -> Reading:
    def reading(entry: Entry) -> float | None:
        peaks = [getattr(process, field) or 0 for process in entry.variant.processes]
        return None if entry.variant.simulated else max(peaks, default=0) or None

    return reading


SIZE = Figure(
    column="size_bytes",
    title="Size",
    meaning="The files that an app would ship",
    read=lambda entry: entry.variant.size_bytes,
    show=wording.megabytes,
    gating=Gating(metric="size", limit="size"),
)
TIME = Figure(
    column="time_s",
    title="Inference time",
    meaning="From audio to words, on one clip: the median and its 95% interval",
    read=_timed(lambda speed: speed.time.value),
    show=wording.milliseconds,
    gating=Gating(metric="latency", limit="latency", evidence="times", expected=True),
)
WER = Figure(
    column="wer",
    title="WER",
    meaning="Word error rate: words wrong, against the human transcripts",
    read=lambda entry: entry.wer,
    show=wording.percent,
    gating=Gating(metric="WER", limit="wer", evidence="words"),
)
DISAGREEMENT = Figure(
    column="disagreement",
    title="Disagreement",
    meaning="Words that differ from what the fp32 reference heard",
    read=lambda entry: entry.disagreement,
    show=wording.percent,
)
DIVERGENCE = Figure(
    column="kl_divergence",
    title="KL divergence",
    meaning="How far its token probabilities are from the fp32 reference's, a step, along the reference's own path",
    read=lambda entry: entry.divergence.kl.value if entry.divergence else None,
    show=wording.millinats,
)
TOP_TOKEN = Figure(
    column="top_token_differs",
    title="Top token differs",
    meaning="The share of those steps at which its likeliest token is not the reference's",
    read=lambda entry: entry.divergence.top_differs if entry.divergence else None,
    show=wording.percent,
)
MEMORY = Figure(
    column="peak_memory_bytes",
    title="Peak memory",
    meaning="The most RAM that one of its processes held",
    read=_peak("peak_memory_bytes"),
    show=wording.megabytes,
    gating=Gating(metric="memory", limit="memory", expected=True),
)

FIGURES = (
    SIZE,
    Figure(
        column="estimated_size_bytes",
        title="Estimated size",
        meaning="What a simulated variant would come to as an export for XNNPACK",
        read=lambda entry: entry.variant.simulation.size_bytes if entry.variant.simulation else None,
        show=wording.megabytes,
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
        show=wording.megabytes,
        gating=Gating(metric="GPU memory", limit="memory"),
    ),
    Figure(
        column="load_s",
        title="Load time",
        meaning="Reading the model into a fresh process",
        read=lambda entry: entry.load_s if entry.speed else None,
        show=wording.duration,
    ),
    Figure(
        column="inference_p90_s",
        title="p90",
        meaning="Nine calls in ten were faster",
        read=_timed(lambda speed: speed.p90, encoder_only=False),
        show=wording.milliseconds,
        table="timing",
    ),
    Figure(
        column="first_call_s",
        title="First call",
        meaning="A fresh process's first inference",
        read=lambda entry: entry.first_call.time.value if entry.first_call else None,
        show=wording.milliseconds,
        table="timing",
    ),
    Figure(
        column="outside_runtime",
        title="Outside the runtime",
        meaning="The share of an inference spent between the runtime's own calls",
        read=_timed(lambda speed: speed.outside_runtime),
        show=lambda share: wording.percent(share, 1),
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


def title_of(figure: Figure, entries: list[Entry]) -> str:
    """Random weights are never decoded, so only their encoder is timed."""
    encoder_only = any(entry.speed and entry.speed.encoder_only for entry in entries)
    return "Encoder time" if figure is TIME and encoder_only else figure.title
