"""The timed clip: as samples, as features, and as the tokens that were heard in it."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from reporting.corpus.audio import pcm_path
from reporting.measure.stats.speed import table_clip, weights_of
from reporting.parakeet.config import FFT_SIZE, HOP, PREEMPHASIS, WINDOW
from reporting.parakeet.decoding import FRAME_SECONDS
from reporting.parakeet.filters import LOG_GUARD, STD_GUARD, slaney_filters
from reporting.present.canvas import INK, MUTED, Plot, finish, new_figure
from reporting.present.escaping import one_line
from reporting.present.palette import colour_of
from reporting.present.wording import stand_in
from reporting.results.schema import SAMPLE_RATE, Results

WIDE_INCHES = 9
SECONDS_SHOWN = 10
MEL_BINS = 128
NO_AUDIO = "The decoded audio is not in this machine's cache, so there is nothing to draw."


def log_mel(audio: NDArray[np.float32]) -> NDArray[np.float64]:
    """What the `preprocessor` method computes, as [bins, frames]."""
    emphasised = np.pad(np.append(audio[0], audio[1:] - PREEMPHASIS * audio[:-1]), WINDOW // 2)
    frames = sliding_window_view(emphasised, WINDOW)[::HOP][: len(audio) // HOP] * np.hanning(WINDOW)
    mel = np.log(slaney_filters(MEL_BINS) @ np.abs(np.fft.rfft(frames, FFT_SIZE)).T ** 2 + LOG_GUARD)
    return np.asarray((mel - mel.mean(1, keepdims=True)) / (mel.std(1, ddof=1, keepdims=True) + STD_GUARD))


def waveform_and_features(results: Results) -> Plot | str:
    if (audio := _timed_audio(results)) is None:
        return NO_AUDIO
    figure = new_figure(3.4)
    figure.set_figwidth(WIDE_INCHES)
    above, below = figure.subplots(2, sharex=True, height_ratios=(1, 2))
    _draw_waveform(above, audio)
    features = log_mel(audio)
    below.imshow(
        features, origin="lower", aspect="auto", cmap="magma", extent=(0, len(audio) / SAMPLE_RATE, 0, MEL_BINS)
    )
    below.set(xlabel="Seconds", ylabel="Mel bin")
    below.grid(visible=False)
    caption = (
        f"Above, {len(audio):,} samples. Below, what the encoder gets: {features.shape[1]:,} frames of {MEL_BINS} "
        "pitches, from low to high, each brought to the same loudness over the clip. Bright is loud."
    )
    return finish(figure, f"The timed clip, {results.timed_clips[0]}", caption, caption)


def tokens_over_audio(results: Results) -> Plot | str:
    variant = next((variant for variant in results.variants if variant.steps), None)
    if variant is None:
        return "No steps were recorded. That takes TDT's fp32 reference, and a timed clip within `max_seconds`."
    if (audio := _timed_audio(results)) is None:
        return NO_AUDIO
    steps = [step for step in variant.steps if step.frame * FRAME_SECONDS < len(audio) / SAMPLE_RATE]
    figure = new_figure(3.0)
    figure.set_figwidth(WIDE_INCHES)
    above, below = figure.subplots(2, sharex=True, height_ratios=(2, 3))
    _draw_waveform(above, audio)
    times, arc = [step.frame * FRAME_SECONDS for step in steps], np.linspace(0, np.pi, 9)
    for start, end in pairwise(times):
        below.plot(start + (end - start) * (1 - np.cos(arc)) / 2, -np.sin(arc) * (end - start), color=MUTED, lw=0.8)
    for step, time in zip(steps, times, strict=True):
        below.plot(time, 0, "o", markersize=4, color=colour_of(0), markerfacecolor=None if step.piece else "white")
    for frame in dict.fromkeys(step.frame for step in steps if step.piece):
        text = one_line("".join(step.piece for step in steps if step.frame == frame))[:14]
        below.text(frame * FRAME_SECONDS, 0.06, text, rotation=90, ha="center", va="bottom", color=INK, fontsize=8)
    below.set(xlabel="Seconds", ylim=(-0.36, 0.7), yticks=[])
    below.grid(visible=False)
    caption = (
        f"The joint ran {len(steps)} times for {round(len(audio) / SAMPLE_RATE / FRAME_SECONDS)} frames. "
        "A solid dot is a token, a hollow one a blank, and each arc is the skip that the joint chose along with it."
    )
    return finish(figure, f"What {variant.name} decoded", caption, caption, stand_in(weights_of(results)))


def _timed_audio(results: Results) -> NDArray[np.float32] | None:
    clip = table_clip(results)
    if clip is None or not pcm_path(clip).is_file():
        return None
    return np.fromfile(pcm_path(clip), "<f4", count=min(clip.samples, SECONDS_SHOWN * SAMPLE_RATE))


def _draw_waveform(axes: Axes, audio: NDArray[np.float32]) -> None:
    hops = audio[: len(audio) // HOP * HOP].reshape(-1, HOP)
    axes.fill_between(np.arange(len(hops)) * HOP / SAMPLE_RATE, hops.min(1), hops.max(1), color=colour_of(0), lw=0)
    axes.set(xlim=(0, len(audio) / SAMPLE_RATE), yticks=[], ylabel="Samples")
