"""The mel filters and the guards of the features, without torch."""

import math

import numpy as np
from numpy.typing import NDArray

from reporting.parakeet.config import FFT_SIZE
from reporting.results.schema import SAMPLE_RATE

LOG_GUARD = 2.0**-24
STD_GUARD = 1e-5


def slaney_filters(bins: int) -> NDArray[np.float32]:
    """Triangles of equal area, [bins, FFT_SIZE / 2 + 1], on a scale that is linear to 1 kHz and logarithmic above."""
    step = math.log(6.4) / 27
    mels = np.linspace(0, 15 + math.log(SAMPLE_RATE / 2000) / step, bins + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))[:, None]
    hertz = np.linspace(0, SAMPLE_RATE / 2, FFT_SIZE // 2 + 1)
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    triangles = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre)).clip(min=0)
    return np.asarray(triangles * 2 / (high - low), np.float32)
