"""The signal processing behind each condition. Sounds are 16 kHz mono float64."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

from reporting.results.schema import SAMPLE_RATE

Sound = NDArray[np.float64]
_FULL_SCALE = 32768
_MU = 255
# The reverberation time at which the echoes are as loud as the direct sound. They grow with it, as in a real room.
_BALANCED_RT60 = 0.6


def rms(sound: Sound) -> float:
    """Without any constant offset, which no one hears."""
    return float(sound.std())


def at_level(sound: Sound, level: float) -> Sound:
    return (sound - float(sound.mean())) * (level / (rms(sound) or 1))


def as_recorded(sound: Sound) -> NDArray[np.float32]:
    """Turned down if it would clip, and rounded to 16 bits, which also hides how one CPU's last digits differ."""
    return (np.round(_within_range(sound) * _FULL_SCALE) / _FULL_SCALE + 0.0).astype(np.float32)


def with_noise(speech: Sound, noise: Sound, snr_db: float) -> Sound:
    return speech + at_level(noise, rms(speech) / 10 ** (snr_db / 20))


def pink_noise(samples: int, random: Generator) -> Sound:
    """From 50 Hz up, so that inaudible rumble does not count towards its level."""
    frequencies = np.fft.rfftfreq(samples, 1 / SAMPLE_RATE)
    shape = (frequencies >= 50) / np.sqrt(np.maximum(frequencies, 1))
    return np.fft.irfft(np.fft.rfft(random.standard_normal(samples)) * shape, samples)


def in_a_room(speech: Sound, rt60: float, random: Generator) -> Sound:
    """The room's response is the direct sound, then noise that falls by 60 dB in `rt60` seconds."""
    length = round(rt60 * SAMPLE_RATE)
    response = random.standard_normal(length) * np.logspace(0, -3, length)
    response *= np.sqrt(rt60 / _BALANCED_RT60) / np.linalg.norm(response)
    response[0] = 1
    return at_level(signal.fftconvolve(speech - speech.mean(), response)[: len(speech)], rms(speech))


def over_a_telephone(speech: Sound) -> Sound:
    """300 to 3,400 Hz, at 8 kHz, in 8-bit μ-law."""
    band = signal.sosfilt(signal.butter(6, [300, 3400], "bandpass", fs=SAMPLE_RATE, output="sos"), speech)
    narrow = signal.resample_poly(band, 1, 2)
    peak = np.abs(narrow).max() or 1
    code = np.round(np.log1p(_MU * np.abs(narrow) / peak) / np.log1p(_MU) * 127) / 127
    wide: Sound = signal.resample_poly(np.sign(narrow) * np.expm1(code * np.log1p(_MU)) / _MU * peak, 2, 1)
    return wide[: len(speech)]


def quieter(speech: Sound, decibels: float) -> Sound:
    return _within_range(speech) / float(10 ** (decibels / 20))


def without_speech(number: int, samples: int, random: Generator) -> Sound:
    """In turn: loud noise, typing, mains hum, faint hiss, chords and, once, digital silence."""
    if number == 5:
        return np.zeros(samples)
    time, hiss = np.arange(samples) / SAMPLE_RATE, random.standard_normal(samples) / 1000
    match number % 6:
        case 0:
            return at_level(pink_noise(samples, random), 0.05)
        case 1:
            strokes = signal.lfilter([1], [1, -0.99], random.random(samples) < 6 / SAMPLE_RATE)
            return hiss + at_level(strokes * random.standard_normal(samples), 0.02)
        case 2:
            return hiss + at_level(signal.sawtooth(2 * np.pi * random.choice([50, 60]) * time), 0.02)
        case 4:
            pitches = 220 * 2 ** (random.integers(0, 24, (3, int(time[-1] * 2) + 1)) / 12)
            notes = np.sin(2 * np.pi * pitches[:, (time * 2).astype(int)] * time) * np.exp(-6 * (time % 0.5))
            return hiss + at_level(notes.sum(axis=0), 0.05)
    return hiss


def _within_range(sound: Sound) -> Sound:
    return sound / max(1.0, float(np.abs(sound).max()))
