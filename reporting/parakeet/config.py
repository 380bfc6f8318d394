"""The model's dimensions, from the configuration files of its transformers folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reporting.errors import BadInput
from reporting.parakeet.decoding import DURATIONS
from reporting.parakeet.folder import feature_settings
from reporting.results import SAMPLE_RATE

HOP = 160
WINDOW = 400
FFT_SIZE = 512
PREEMPHASIS = 0.97
SUBSAMPLING = 8

# What upstream's method contract and our modules take for granted. An absent key has the same default.
_FIXED: dict[str, dict[str, Any]] = {
    "model": {"durations": list(DURATIONS), "hidden_act": "relu"},
    "encoder": {
        "hidden_act": "silu",
        "subsampler_hidden_act": "relu",
        "subsampling_factor": SUBSAMPLING,
        "subsampling_conv_kernel_size": 3,
        "subsampling_conv_stride": 2,
    },
    "features": {
        "sampling_rate": SAMPLE_RATE,
        "hop_length": HOP,
        "win_length": WINDOW,
        "n_fft": FFT_SIZE,
        "preemphasis": PREEMPHASIS,
    },
}


@dataclass(frozen=True, kw_only=True)
class Config:
    layers: int
    width: int
    heads: int
    feed_forward_width: int
    kernel: int
    mel_bins: int
    subsampling_channels: int
    scale_input: bool
    decoder_layers: int
    decoder_width: int
    blank: int
    """The last token id."""


def family_of(folder: Path) -> str:
    try:
        kind: str = json.loads((folder / "config.json").read_bytes()).get("model_type")
    except (OSError, ValueError, AttributeError) as error:
        raise BadInput(f"{folder} has no readable transformers configuration: {error!r}") from error
    if kind != "parakeet_tdt":
        raise BadInput(f"{folder} holds a {kind!r} model. Only parakeet_tdt is supported.")
    return kind


def read_config(folder: Path) -> Config:
    family_of(folder)
    try:
        model = json.loads((folder / "config.json").read_bytes())
        encoder = model["encoder_config"]
        features = feature_settings(folder)
        config = Config(
            layers=encoder["num_hidden_layers"],
            width=encoder["hidden_size"],
            heads=encoder["num_attention_heads"],
            feed_forward_width=encoder["intermediate_size"],
            kernel=encoder["conv_kernel_size"],
            mel_bins=encoder["num_mel_bins"],
            subsampling_channels=encoder["subsampling_conv_channels"],
            scale_input=encoder["scale_input"],
            decoder_layers=model["num_decoder_layers"],
            decoder_width=model["decoder_hidden_size"],
            blank=model["blank_token_id"],
        )
    except (OSError, ValueError, KeyError, AttributeError) as error:
        raise BadInput(f"{folder} has no readable transformers configuration of Parakeet TDT: {error!r}") from error
    found = {"model": model, "encoder": encoder, "features": features}
    derived = {"model": {"vocab_size": config.blank + 1}, "encoder": {"num_key_value_heads": config.heads}}
    for section, fixed in _FIXED.items():
        for key, value in (fixed | derived.get(section, {})).items():
            if found[section].get(key, value) != value:
                raise BadInput(f"{folder}: the {section}'s {key} is {found[section][key]!r}; only {value!r} exports.")
    return config


def encoder_frames(samples: int) -> int:
    return -(-(samples // HOP) // SUBSAMPLING)
