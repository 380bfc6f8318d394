"""A program's methods with their inputs, and its constants. For TDT they are what upstream's runner calls."""

from collections.abc import Iterable

import torch
from torch import nn

from reporting.engine.inference import MIN_SAMPLES
from reporting.export.modules import Modules
from reporting.export.signature import Signature
from reporting.parakeet.config import HOP, SUBSAMPLING, Config
from reporting.results import SAMPLE_RATE


def methods(modules: Modules, layers: Iterable[nn.Module]) -> dict[str, Signature]:
    config, samples = modules.config, modules.max_samples
    example = modules.example_samples // HOP
    audio = torch.zeros(samples), torch.tensor([samples])
    features = torch.zeros(1, config.mel_bins, example, dtype=modules.dtype), torch.tensor([example])
    required = {
        "preprocessor": Signature(modules.preprocessor(), audio, 0, (MIN_SAMPLES, samples)),
        "encoder": Signature(modules.encoder(layers), features, 2, (MIN_SAMPLES // HOP, samples // HOP)),
        **modules.decoding(),
    }
    return required | modules.extra_methods(required)


def constants(config: Config) -> dict[str, int | float]:
    return {
        **config.constants(),
        "sample_rate": SAMPLE_RATE,
        "encoder_subsampling_factor": SUBSAMPLING,
        "window_stride": HOP / SAMPLE_RATE,
    }
