"""A program's methods with their inputs, and its constants. For TDT they are what upstream's runner calls."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

import torch
from torch import nn

from reporting.backends.contract.modules import Modules, Signature
from reporting.backends.registry import delegate_named
from reporting.parakeet.config import HOP, SUBSAMPLING, Config
from reporting.parakeet.decoding import LOGITS
from reporting.parakeet.inference import MIN_SAMPLES
from reporting.results.schema import SAMPLE_RATE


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


class _Logits(nn.Module):
    def __init__(self, chooser: Any) -> None:
        super().__init__()
        # A copy, since lowering repacks some weights in place. A program stores equal weights once.
        self.chooser = deepcopy(chooser)

    def forward(self, frame: torch.Tensor, prediction: torch.Tensor) -> Any:
        return self.chooser.logits(frame, prediction)


def with_logits(modules: Modules, required: dict[str, Signature]) -> dict[str, Signature]:
    """For each method that returns only its choice, adds one that returns the logits, if their weights are shared."""
    return required | {
        name + LOGITS: Signature(_Logits(required[name].module), required[name].inputs)
        for name in modules.config.methods
        if hasattr(required[name].module, "logits") and delegate_named(modules.recipe.backend_of(name)).shares_weights
    }


def constants(config: Config) -> dict[str, int | float]:
    return {
        **config.constants(),
        "sample_rate": SAMPLE_RATE,
        "encoder_subsampling_factor": SUBSAMPLING,
        "window_stride": HOP / SAMPLE_RATE,
    }
