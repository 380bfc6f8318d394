"""Which family a model or a program belongs to."""

import json
from pathlib import Path
from typing import Any

from reporting.parakeet.config import ENCODER_KEYS, FFT_SIZE, HOP, PREEMPHASIS, SUBSAMPLING, WINDOW, Config
from reporting.parakeet.ctc import Ctc
from reporting.parakeet.folder import feature_settings
from reporting.parakeet.tdt import Tdt
from reporting.results.schema import SAMPLE_RATE
from reporting.system.errors import BadInput

FAMILIES: tuple[type[Config], ...] = (Tdt, Ctc)

# What our modules take for granted. An absent key has the same default.
_FIXED: dict[str, dict[str, Any]] = {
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


def family_of(folder: Path) -> type[Config]:
    """From config.json alone."""
    try:
        kind = json.loads((folder / "config.json").read_bytes()).get("model_type")
    except (OSError, ValueError, AttributeError) as error:
        raise BadInput(f"{folder} has no readable transformers configuration: {error!r}") from error
    for family in FAMILIES:
        if kind == family.model_type:
            return family
    supported = " and ".join(family.model_type for family in FAMILIES)
    raise BadInput(f"{folder} holds a {kind!r} model. Only {supported} are supported.")


def read_config(folder: Path) -> Config:
    family = family_of(folder)
    try:
        model = json.loads((folder / "config.json").read_bytes())
        encoder, features = model["encoder_config"], feature_settings(folder)
        own = {field: model[key] for field, key in family.own_keys.items()}
        config = family(**{field: encoder[key] for field, key in ENCODER_KEYS.items()}, **own)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"{folder} has no readable transformers configuration of {family.title}: {error!r}") from error
    found = {"model": model, "encoder": encoder, "features": features}
    wanted = {
        "model": {**family.fixed, "vocab_size": config.blank + 1},
        "encoder": _FIXED["encoder"] | {"num_key_value_heads": config.heads},
        "features": _FIXED["features"] | {"feature_size": config.mel_bins},
    }
    for section, settings in wanted.items():
        for key, value in settings.items():
            if found[section].get(key, value) != value:
                raise BadInput(f"{folder}: the {section}'s {key} is {found[section][key]!r}; only {value!r} exports.")
    return config
