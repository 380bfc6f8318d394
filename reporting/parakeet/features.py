"""The `preprocessor` method: audio to normalised log-mel features."""

import math

import torch
from torch import Tensor, nn

from reporting.parakeet.config import FFT_SIZE, HOP, PREEMPHASIS, WINDOW
from reporting.parakeet.weights import frozen
from reporting.results import SAMPLE_RATE

_LOG_GUARD = 2.0**-24
_STD_GUARD = 1e-5


def slaney_filters(bins: int) -> Tensor:
    """Triangles of equal area, [bins, FFT_SIZE / 2 + 1], on a scale that is linear to 1 kHz and logarithmic above."""
    step = math.log(6.4) / 27
    mels = torch.linspace(0, 15 + math.log(SAMPLE_RATE / 2000) / step, bins + 2, dtype=torch.float64)
    edges = torch.where(mels < 15, mels * 200 / 3, 1000 * torch.exp(step * (mels - 15)))[:, None]
    hertz = torch.linspace(0, SAMPLE_RATE / 2, FFT_SIZE // 2 + 1, dtype=torch.float64)
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    triangles = torch.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre)).clamp(min=0)
    return (triangles * 2 / (high - low)).float()


class Preprocessor(nn.Module):
    """Returns only whole frames, where the reference adds one masked frame: the encoder then needs no masks."""

    def __init__(self, bins: int, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.dtype = dtype
        self.window = frozen(nn.functional.pad(torch.hann_window(WINDOW, periodic=False), (0, FFT_SIZE - WINDOW)))
        # Each filter weight stands twice, for the real and the imaginary square, so one product also sums them.
        self.filters = frozen(slaney_filters(bins).repeat_interleave(2, dim=1).T)

    def forward(self, audio: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        count = audio.shape[0] // HOP
        emphasised = torch.cat([audio[:1], audio[1:] - PREEMPHASIS * audio[:-1]])
        # Framing by slices, which are plain copies; the CPU kernel of `unfold` goes element by element.
        padded = nn.functional.pad(emphasised, (WINDOW // 2, 3 * HOP))
        hops = padded[: (count + 3) * HOP].view(count + 3, HOP)
        frames = torch.cat([hops[:-3], hops[1:-2], hops[2:-1], hops[3:, : FFT_SIZE - 3 * HOP]], dim=1)
        spectrum = torch.view_as_real(torch.fft.rfft(frames * self.window)).view(-1, FFT_SIZE + 2)
        # Without a delegate `mm` has a fast CPU kernel, and the `addmm` that a linear becomes has none.
        mel = torch.log(torch.mm(spectrum * spectrum, self.filters) + _LOG_GUARD).permute(1, 0)
        centred = mel - mel.mean(dim=1, keepdim=True)
        squares = (centred * centred).sum(dim=1, keepdim=True)
        deviation = torch.sqrt(squares / (count - 1))
        features = (centred / (deviation + _STD_GUARD)).unsqueeze(0).contiguous()
        return features.to(self.dtype), torch.div(length, HOP, rounding_mode="floor")
