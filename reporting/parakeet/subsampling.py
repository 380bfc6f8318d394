"""The convolutions that take features to one frame per 80 ms."""

from itertools import product

import torch
from torch import Tensor, nn

from reporting.parakeet.conformer import Layout, long_linear, scaled
from reporting.parakeet.weights import Affine, Checkpoint


class Convolution2d(Affine):
    """Either pointwise, or 3 by 3 with stride 2 on each channel alone. [1, channels, time, bins]"""

    def forward(self, x: Tensor) -> Tensor:
        if self.weight.shape[-1] == 1:
            return nn.functional.conv2d(x, self.weight, self.bias)
        return nn.functional.conv2d(x, self.weight, self.bias, stride=2, padding=1, groups=x.shape[1])


class Padded2d(Convolution2d):
    def forward(self, x: Tensor) -> Tensor:
        if self.weight.shape[-1] == 1 or x.shape[1] == 1:
            return super().forward(x)
        padded = nn.functional.pad(x, (1, 1, 1, 1))
        return nn.functional.conv2d(padded, self.weight, self.bias, stride=2, groups=x.shape[1])


class Taps2d(Affine):
    """The same, as a linear or a sum of shifted inputs. [1, time, bins, channels]"""

    def forward(self, x: Tensor) -> Tensor:
        if self.weight.shape[-1] == 1:
            return nn.functional.linear(x, self.weight.flatten(1), self.bias)
        _, time, bins, _ = x.shape
        padded = nn.functional.pad(x, (0, 0, 1, 1, 1, 1)).float()
        terms = (
            padded[:, row : row + time : 2, column : column + bins : 2] * self.weight[:, 0, row, column]
            for row, column in product(range(3), repeat=2)
        )
        return self.biased_sum(terms).to(x.dtype)


class Subsampling(nn.Module):
    def __init__(self, weights: Checkpoint, layout: Layout) -> None:
        super().__init__()
        config, self.by_taps = weights.config, layout.taps
        kind = Taps2d if layout.taps else Padded2d if layout.pad else Convolution2d
        self.convolutions = nn.ModuleList(
            kind(*weights.affine(f"encoder.subsampling.layers.{index}")) for index in (0, 2, 3, 5, 6)
        )
        pair = scaled(weights.affine("encoder.subsampling.linear"), config.width**0.5 if config.scale_input else 1.0)
        self.output = long_linear(*pair, layout.split)

    def forward(self, features: Tensor) -> Tensor:
        x = features.permute(0, 2, 1).unsqueeze(3 if self.by_taps else 1)
        for index, convolution in enumerate(self.convolutions):
            x = convolution(x) if index % 2 else torch.relu(convolution(x))
        x = x.permute(0, 1, 3, 2) if self.by_taps else x.permute(0, 2, 1, 3)
        output: Tensor = self.output(x.contiguous().view(1, -1, x.shape[2] * x.shape[3]))
        return output
