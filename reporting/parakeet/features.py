"""The `preprocessor` method: audio to normalised log-mel features."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from reporting.parakeet.config import FFT_SIZE, HOP, PREEMPHASIS, WINDOW
from reporting.parakeet.filters import LOG_GUARD, STD_GUARD, slaney_filters
from reporting.parakeet.weights import Linear, frozen


def _hops(audio: Tensor, spare: int) -> Tensor:
    """The emphasised audio, a hop to a row, so that frame i starts at row i.

    Frames are then made by slices, which are plain copies; the CPU kernel of `unfold` goes element by element.
    """
    rows = audio.shape[0] // HOP + spare
    emphasised = torch.cat([audio[:1], audio[1:] - PREEMPHASIS * audio[:-1]])
    return nn.functional.pad(emphasised, (WINDOW // 2, spare * HOP))[: rows * HOP].view(rows, HOP)


class Preprocessor(nn.Module):
    """Returns only whole frames, where the reference adds one masked frame: the encoder then needs no masks."""

    def __init__(self, bins: int, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.dtype = dtype
        self.window = frozen(nn.functional.pad(torch.hann_window(WINDOW, periodic=False), (0, FFT_SIZE - WINDOW)))
        # Each filter weight stands twice, for the real and the imaginary square, so one product also sums them.
        self.filters = frozen(torch.from_numpy(slaney_filters(bins)).repeat_interleave(2, dim=1).T)

    def forward(self, audio: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        count = audio.shape[0] // HOP
        hops = _hops(audio, 3)
        frames = torch.cat([hops[:-3], hops[1:-2], hops[2:-1], hops[3:, : FFT_SIZE - 3 * HOP]], dim=1)
        spectrum = torch.view_as_real(torch.fft.rfft(frames * self.window)).view(-1, FFT_SIZE + 2)
        # Without a delegate `mm` has a fast CPU kernel, and the `addmm` that a linear becomes has none.
        mel = torch.log(torch.mm(spectrum * spectrum, self.filters) + LOG_GUARD).permute(1, 0)
        centred = mel - mel.mean(dim=1, keepdim=True)
        squares = (centred * centred).sum(dim=1, keepdim=True)
        deviation = torch.sqrt(squares / (count - 1))
        features = (centred / (deviation + STD_GUARD)).unsqueeze(0).contiguous()
        return features.to(self.dtype), torch.div(length, HOP, rounding_mode="floor")


class MatrixPreprocessor(nn.Module):
    """The same features with the Fourier transform as a linear, for GPU backends, which have no FFT."""

    def __init__(self, bins: int, dtype: torch.dtype, log: Callable[[Tensor], Tensor] = torch.log) -> None:
        super().__init__()
        self.dtype, self.log = dtype, log
        # No filter reaches the highest frequency.
        frequencies = torch.arange(FFT_SIZE // 2, dtype=torch.float64)
        angles = frequencies[:, None] * torch.arange(WINDOW) * (2 * math.pi / FFT_SIZE)
        window = torch.hann_window(WINDOW, periodic=False, dtype=torch.float64)
        self.transform = Linear((torch.cat([angles.cos(), angles.sin()]) * window).float(), None)
        self.filters = Linear(
            torch.from_numpy(slaney_filters(bins))[:, :-1].repeat(1, 2), torch.full((bins,), LOG_GUARD)
        )

    def forward(self, audio: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        hops = _hops(audio, 2)
        spectrum = self.transform(torch.cat([hops[:-2], hops[1:-1], hops[2:, : WINDOW - 2 * HOP]], dim=1))
        mel = self.log(self.filters(spectrum * spectrum)).permute(1, 0).contiguous().unsqueeze(0)
        centred = mel - mel.mean(dim=2, keepdim=True)
        # Vulkan cannot divide by a size, so the frames are counted by a sum.
        count = (mel * 0.0 + 1.0).sum(dim=2, keepdim=True)
        deviation = torch.sqrt((centred * centred).sum(dim=2, keepdim=True) / (count - 1.0))
        return (centred / (deviation + STD_GUARD)).to(self.dtype), torch.div(length, HOP, rounding_mode="floor")
