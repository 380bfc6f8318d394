"""The methods that upstream's runner calls, with their inputs."""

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

    def zeros(*shape: int) -> torch.Tensor:
        return torch.zeros(shape, dtype=modules.dtype)

    state, frame = (config.decoder_layers, 1, config.decoder_width), (1, 1, config.decoder_width)
    example = modules.example_samples // HOP
    audio = torch.zeros(samples), torch.tensor([samples])
    features = zeros(1, config.mel_bins, example), torch.tensor([example])
    required = {
        "preprocessor": Signature(modules.preprocessor(), audio, 0, (MIN_SAMPLES, samples)),
        "encoder": Signature(modules.encoder(layers), features, 2, (MIN_SAMPLES // HOP, samples // HOP)),
        "decoder_step": Signature(modules.decoder_step(), (torch.tensor([[0]]), zeros(*state), zeros(*state))),
        "joint": Signature(modules.joint(), (zeros(*frame), zeros(*frame))),
    }
    return required | modules.extra_methods(required)


def constants(config: Config) -> dict[str, int | float]:
    return {
        "num_rnn_layers": config.decoder_layers,
        "pred_hidden": config.decoder_width,
        "joint_hidden": config.decoder_width,
        "vocab_size": config.blank,
        "blank_id": config.blank,
        "sample_rate": SAMPLE_RATE,
        "encoder_subsampling_factor": SUBSAMPLING,
        "window_stride": HOP / SAMPLE_RATE,
    }
