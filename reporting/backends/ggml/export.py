"""Writes the checkpoint as the GGUF file that transcribe.cpp reads."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
from gguf import GGMLQuantizationType as Type
from tokenizers import Tokenizer
from torch import Tensor

from reporting.backends.contract.recipe import Built, Recipe
from reporting.backends.ggml import PROGRAM
from reporting.parakeet.config import FFT_SIZE, HOP, PREEMPHASIS, SUBSAMPLING, WINDOW, Config
from reporting.parakeet.standins import tensor_shapes
from reporting.parakeet.tdt import Tdt
from reporting.parakeet.tdt.decoding import DURATIONS, MAX_SYMBOLS_PER_FRAME
from reporting.parakeet.weights import Checkpoint
from reporting.results.schema import SAMPLE_RATE
from reporting.system.progress import Progress, Step

_TYPES = {"fp32": Type.F32, "fp16": Type.F16, "q8": Type.Q8_0, "q4": Type.Q4_0}
# From the checkpoint's names to transcribe.cpp's, applied in this order.
_RENAMES = {
    r"encoder\.subsampling\.layers": "enc.pre_encode.conv",
    r"encoder\.subsampling\.linear": "enc.pre_encode.out",
    r"encoder\.layers": "enc.blocks",
    r"feed_forward": "ff",
    r"self_attn?": "attn",
    r"relative_k_proj": "linear_pos",
    r"o_proj": "linear_out",
    r"\b([qkv])_proj": r"linear_\1",
    r"bias_([uv])": r"pos_bias_\1",
    r"wise_conv": "wise",
    r"conv\.norm": "conv.bn",
    r"ctc_head": "head.ctc",
    r"encoder_projector": "joint.enc",
    r"decoder\.decoder_projector": "joint.pred",
    r"joint\.head": "joint.out",
    r"decoder\.embedding": "pred.embed",
    r"decoder\.lstm\.weight_ih_l(\d+)": r"pred.lstm.\1.Wx",
    r"decoder\.lstm\.weight_hh_l(\d+)": r"pred.lstm.\1.Wh",
    r"decoder\.lstm\.bias_ih_l(\d+)": r"pred.lstm.\1.bias",
}


def build(model: Path, recipe: Recipe, folder: Path, progress: Progress) -> Built:
    weights, built = Checkpoint(model), Built()
    writer = gguf.GGUFWriter(folder / PROGRAM, "parakeet")
    biased = weights.affine("encoder.layers.0.feed_forward1.linear1")[1] is not None
    for key, value in _settings(weights.config, biased).items():
        kind = gguf.GGUFValueType.UINT32 if type(value) is int else gguf.GGUFValueType.get_type(value)
        writer.add_key_value(f"stt.{key}", value, kind)
    writer.add_tokenizer_model("bpe")
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    writer.add_token_list([tokenizer.id_to_token(index) or f"<{index}>" for index in range(weights.config.blank + 1)])
    for index, (name, tensor) in enumerate(_tensors(weights)):
        progress(Step("converting", index))
        stored = _type_of(name, tensor, _TYPES[recipe.precision])
        built.counts[name] = (0 if stored in (Type.F32, Type.F16) else tensor.numel(), tensor.numel())
        for old, new in _RENAMES.items():
            name = re.sub(old, new, name)
        writer.add_tensor(name, gguf.quantize(tensor.numpy(), stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return built


def _type_of(name: str, tensor: Tensor, wanted: Type) -> Type:
    """As transcribe.cpp's own quantizer chooses. It reads no convolution in integers."""
    if wanted == Type.F32 or "weight" not in name or not (tensor.dim() == 2 or "pointwise" in name):
        return Type.F32
    return Type.F16 if tensor.shape[-1] % gguf.GGML_QUANT_SIZES[wanted][0] else wanted


def _tensors(weights: Checkpoint) -> Iterator[tuple[str, Tensor]]:
    names = dict(tensor_shapes(weights.config))
    for name in names:
        tensor = weights[name]
        # ggml's decoder starts from zeros, and ours from the blank's embedding. A shift makes those the same.
        if name == "decoder.embedding.weight":
            tensor = tensor - (start := tensor[weights.config.blank])
        elif name == "decoder.lstm.bias_ih_l0":
            tensor += weights["decoder.lstm.weight_ih_l0"] @ start
        if "bias_ih" in name:
            tensor += weights[name.replace("bias_ih", "bias_hh")]
        if "bias_hh" not in name:
            yield name, tensor
        # Only some checkpoints have biases in their layers.
        module = name.removesuffix(".weight")
        if module != name and f"{module}.bias" not in names and (bias := weights.affine(module)[1]) is not None:
            yield f"{module}.bias", bias


def _settings(config: Config, biased: bool) -> dict[str, Any]:
    encoder = {
        "n_layers": config.layers,
        "d_model": config.width,
        "n_heads": config.heads,
        "d_ff": config.feed_forward_width,
        "conv_kernel": config.kernel,
        "subsampling_factor": SUBSAMPLING,
        "subsampling_channels": config.subsampling_channels,
        "pos_emb_max_len": 5000,
        "use_bias": biased,
        "xscaling": config.scale_input,
        # Otherwise it encodes one more frame of features than the reference.
        "length_masking": "transformers",
    }
    features = {
        "type": "mel",
        "num_mels": config.mel_bins,
        "sample_rate": SAMPLE_RATE,
        "n_fft": FFT_SIZE,
        "win_length": WINDOW,
        "hop_length": HOP,
        "window": "hann",
        "normalize": "per_feature",
        "dither": 0.0,
        "pre_emphasis": PREEMPHASIS,
        "f_min": 0.0,
        "f_max": SAMPLE_RATE / 2,
    }
    decoder: dict[str, Any] = {"head_kind": "ctc"}
    if isinstance(config, Tdt):
        decoder = {
            "head_kind": "tdt",
            "predictor.hidden": config.decoder_width,
            "predictor.n_layers": config.decoder_layers,
            "predictor.vocab": config.blank + 1,
            "joint.hidden": config.decoder_width,
            "joint.num_extra_outputs": len(DURATIONS),
            "joint.activation": "relu",
            "tdt.durations": list(DURATIONS),
            "tdt.max_symbols": MAX_SYMBOLS_PER_FRAME,
        }
    sections = {"parakeet.encoder": encoder, "frontend": features, "parakeet": decoder}
    return {f"{section}.{key}": value for section, values in sections.items() for key, value in values.items()}
