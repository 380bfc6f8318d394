"""Seeded stand-ins for the model, written as ordinary transformers folders."""

import json
import math
import string
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from reporting.parakeet.config import ENCODER_KEYS, SUBSAMPLING, Config, Shapes, with_bias
from reporting.parakeet.ctc import Ctc
from reporting.parakeet.tdt import Tdt

_FULL_SIZE = Tdt(
    layers=24,
    width=1024,
    heads=8,
    feed_forward_width=4096,
    kernel=9,
    mel_bins=128,
    subsampling_channels=256,
    scale_input=False,
    decoder_layers=2,
    decoder_width=640,
    blank=8192,
)
_TINY: dict[str, Any] = {"layers": 3, "width": 128, "heads": 4, "feed_forward_width": 256, "subsampling_channels": 16}
STANDINS: dict[str, Config] = {
    "random": _FULL_SIZE,
    "tiny": replace(_FULL_SIZE, **_TINY, decoder_width=128, blank=128),
    # Like the published CTC model, it has 80 mel bins and scales its input.
    "tiny-ctc": Ctc(**_TINY, kernel=9, mel_bins=80, scale_input=True, blank=160),
}


def write_standin(config: Config, folder: Path) -> None:
    random = np.random.default_rng(0)
    weights = {name: _draw(random, name, shape) for name, shape in tensor_shapes(config)}
    generation = config.finish_standin(weights)
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    documents = {
        "config.json": _transformers_config(config),
        "generation_config.json": generation,
        "processor_config.json": {
            "feature_extractor": {"feature_extractor_type": "ParakeetFeatureExtractor", "feature_size": config.mel_bins}
        },
        "tokenizer.json": _tokenizer(config.blank),
    }
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document), encoding="utf-8")


def tensor_shapes(config: Config) -> Shapes:
    """Every tensor that a model of these dimensions needs."""
    channels = config.subsampling_channels
    for index, size in {0: (1, 3, 3), 2: (1, 3, 3), 3: (channels, 1, 1), 5: (1, 3, 3), 6: (channels, 1, 1)}.items():
        yield from with_bias(f"encoder.subsampling.layers.{index}", channels, *size)
    yield from with_bias("encoder.subsampling.linear", config.width, channels * config.mel_bins // SUBSAMPLING)
    for layer in range(config.layers):
        yield from ((f"encoder.layers.{layer}.{name}", shape) for name, shape in _layer_shapes(config))
    yield from config.own_shapes()


def _layer_shapes(config: Config) -> Shapes:
    width = config.width
    for block in ("feed_forward1", "feed_forward2"):
        yield f"{block}.linear1.weight", (config.feed_forward_width, width)
        yield f"{block}.linear2.weight", (width, config.feed_forward_width)
    for projection in ("q", "k", "v", "o", "relative_k"):
        yield f"self_attn.{projection}_proj.weight", (width, width)
    for bias in ("u", "v"):
        yield f"self_attn.bias_{bias}", (config.heads, width // config.heads)
    yield "conv.pointwise_conv1.weight", (2 * width, width, 1)
    yield "conv.depthwise_conv.weight", (width, 1, config.kernel)
    yield "conv.pointwise_conv2.weight", (width, width, 1)
    yield "conv.norm.running_mean", (width,)
    yield "conv.norm.running_var", (width,)
    for norm in ("conv.norm", "norm_feed_forward1", "norm_self_att", "norm_conv", "norm_feed_forward2", "norm_out"):
        yield from with_bias(norm, width)


def _draw(random: np.random.Generator, name: str, shape: tuple[int, ...]) -> NDArray[np.float32]:
    values = random.random(shape, dtype=np.float32)
    values -= 0.5
    if len(shape) > 1:
        values *= math.sqrt(12 / math.prod(shape[1:]))
        return values
    values /= 2
    values += name.endswith(("weight", "running_var"))
    return values


def _transformers_config(config: Config) -> dict[str, object]:
    return {
        "architectures": [config.architecture],
        "model_type": config.model_type,
        **config.own_settings(),
        "encoder_config": {
            "model_type": "parakeet_encoder",
            "attention_bias": False,
            "convolution_bias": False,
            **{key: getattr(config, field) for field, key in ENCODER_KEYS.items()},
        },
    }


def _tokenizer(blank: int) -> dict[str, object]:
    words = ("▁" + "".join(letters) for letters in product(string.ascii_lowercase, repeat=3))
    pieces = ["<unk>", *islice(words, blank - 1)]
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return {
        "version": "1.0",
        "added_tokens": [{"id": 0, "content": "<unk>", **flags}, {"id": blank, "content": "<blank>", **flags}],
        "decoder": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True},
        "model": {"type": "BPE", "unk_token": "<unk>", "vocab": {p: i for i, p in enumerate(pieces)}, "merges": []},
    }
