"""An ETDump as time by operator, and the work that sets the encoder's floors."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reporting.backends.contract.variant import options_of
from reporting.parakeet.config import HOP, SUBSAMPLING, Config, encoder_frames
from reporting.parakeet.decoders import SHARED_METHODS
from reporting.parakeet.families import read_config
from reporting.parakeet.transcriber.windows import bounds
from reporting.results.schema import Clip, OperatorTime, Profile, VariantResult

# Events that only enclose others.
_WRAPPERS = re.compile(r"Method::|Program::|OPERATOR_CALL|ETVK_")


def build_profile(
    model_folder: Path, variant: VariantResult, clip: Clip, etdump: Path | None, ceilings: dict[str, float]
) -> Profile:
    config = read_config(model_folder)
    windows = [end - start for start, end in bounds(clip.cuts, clip.overlaps, clip.samples)]
    options, on_a_gpu = options_of(variant), variant.device is None or variant.device.kind == "gpu"
    arithmetic = "int8" if options.rounds_activations else "fp16" if options.is_half and on_a_gpu else "fp32"
    weight_bytes = (options.weight_bits or (16 if options.is_half else 32)) / 8
    profile = Profile(
        operators=read_operators(etdump, variant) if etdump else [],
        encoder_operations=sum(encoder_operations(config, samples) for samples in windows),
        encoder_bytes=config.layers * _layer_weights(config) * weight_bytes * len(windows),
        peak_operations_per_s=ceilings.get(arithmetic),
        peak_bytes_per_s=ceilings.get("bytes"),
    )
    if profile.peak_operations_per_s:
        profile.notes.append(f"Its floors use the rates of one large {arithmetic} matrix product and one large copy.")
    else:
        profile.notes.append(f"The device's {arithmetic} rate was not measured: that takes a torch which can use it.")
    return profile


def _layer_weights(config: Config) -> int:
    """Those that every frame meets: two feed-forward blocks, four attention matrices and two pointwise convolutions."""
    return 4 * config.width * config.feed_forward_width + 7 * config.width**2


def encoder_operations(config: Config, samples: int) -> float:
    """Two for each multiply-add of the matrix products. The position projection, which could be stored, is left out."""
    frames, channels = encoder_frames(samples), config.subsampling_channels
    layer = frames * _layer_weights(config) + 3 * frames**2 * config.width
    pointwise = (samples // HOP) * config.mel_bins * (1 / 16 + 1 / 64) * channels**2
    ends = frames * config.width * (channels * config.mel_bins // SUBSAMPLING + config.frame_width)
    return 2 * (config.layers * layer + pointwise + ends)


def read_operators(etdump: Path, variant: VariantResult) -> list[OperatorTime]:
    from executorch.devtools.etdump.serialize import _convert_from_flatcc

    runs = json.loads(_convert_from_flatcc(etdump.read_bytes()))["run_data"]
    calls = [[event["profile_event"] for event in run.get("events", []) if "profile_event" in event] for run in runs]
    delegates: dict[str, str] = {}
    for each in variant.export.methods if variant.export else ():
        delegates.setdefault(each.name if each.name in SHARED_METHODS else "decoding", ", ".join(each.delegates))
    totals: dict[tuple[str, bool, str], OperatorTime] = {}
    # The dump does not name methods, but an inference always calls them in this order.
    for position, events in enumerate(filter(None, calls)):
        method = (*SHARED_METHODS, "decoding")[min(position, 2)]
        delegate = delegates.get(method) or "delegate"
        for delegated, name, seconds in _operators(events):
            empty = OperatorTime(
                method=method, delegate=delegate if delegated else None, operator=name, calls=0, seconds=0
            )
            total = totals.setdefault((method, delegated, name), empty)
            total.calls += 1
            total.seconds += seconds
    return sorted(totals.values(), key=lambda total: -total.seconds)


def _operators(events: list[dict[str, Any]]) -> Iterator[tuple[bool, str, float]]:
    """An event ends after those inside it, so a delegate call follows its own operators."""
    itemised = 0.0
    for event in events:
        seconds = (event["end_time"] - event["start_time"]) / 1e9
        inner, name = event.get("delegate_debug_id_str"), event.get("name", "")
        if _WRAPPERS.match(inner or name):
            continue
        if inner:
            itemised += seconds
            yield True, json.loads(inner)["kernel_name"] if inner.startswith("{") else inner.partition(" #")[0], seconds
        elif name == "DELEGATE_CALL":
            yield True, "(copies and dispatch)" if itemised else "(whole delegate)", max(0.0, seconds - itemised)
            itemised = 0.0
        elif name:
            yield False, name.removeprefix("native_call_"), seconds
