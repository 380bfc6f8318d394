"""The ways in which a Vulkan variant can run without a complaint and not be what its name says."""

import re

from reporting.results.schema import Device, VariantResult
from reporting.system.errors import MissingRequirement

_HALF = {"storage_16bit": "16-bit storage", "float16": "float16 arithmetic"}
_ASSUMED_TEXTURE = 16_384
_LAST_FAULTY_RUNTIME = (1, 4, 1)
_WIDTH, _FRAME_SECONDS = 1024, 0.08
# How wide the tuned graph's table of positions is at least, from each `max_seconds` on.
POSITION_WIDTHS = {1: 32, 3: 64, 8: 96, 15: 128, 20: 160, 25: 192, 30: 224, 40: 256, 50: 288}


def _is_half(variant: VariantResult) -> bool:
    return variant.precision == "fp16" or bool(variant.options.get("force_fp16"))


def check_device(variant: VariantResult, device: Device) -> list[str]:
    """Half precision that a GPU cannot give is refused."""
    warnings = []
    lacks = {feature for feature, supported in device.features.items() if not supported}
    half = " and ".join(label for feature, label in _HALF.items() if feature in lacks)
    if half and _is_half(variant):
        warnings.append(f"Not fp16: {device.name} lacks {half}, so the runtime computes in fp32 instead.")
        if device.kind == "gpu":
            raise MissingRequirement(f"{warnings[0]} Choose an fp32 variant, or another device with `gpu`.")
    if variant.precision.startswith("8da") and "integer_dot_product" in lacks:
        warnings.append(f"{device.name} lacks integer dot products, so {variant.precision} runs weight-only.")
    if variant.precision not in ("fp32", "fp16") and "storage_8bit" in lacks:
        warnings.append(f"{device.name} lacks 8-bit storage, which quantized shaders may need.")
    if (width := int(device.details.get("max_texture_3d", _ASSUMED_TEXTURE))) < _ASSUMED_TEXTURE:
        warnings.append(
            f"{device.name} allows 3D textures {width:,} wide. Export assumes {_ASSUMED_TEXTURE:,} unless "
            "partitioner.texture_limits says otherwise, and the runtime does not check."
        )
    return warnings


def lacking_features(variant: VariantResult, device: Device) -> list[str]:
    half, dynamic = _is_half(variant), variant.precision.startswith("8da")
    needs = [
        (half, "float16", "float16 arithmetic, so half runs as fp32"),
        (half, "storage_16bit", "16-bit storage, so half is held as fp32"),
        (dynamic, "integer_dot_product", "integer dot products, so 8da4w runs weight-only"),
        (dynamic, "storage_8bit", "8-bit storage"),
    ]
    return [text for needed, feature, text in needs if needed and device.features.get(feature) is False]


def check_runtime_version(variant: VariantResult, longest_seconds: float, max_seconds: float) -> list[str]:
    if variant.precision != "8da4w" or longest_seconds <= (limit := _safe_seconds(variant, max_seconds)):
        return []
    fault = f"wrong 8da4w results, without an error, on audio from about {limit:.1f} s with this export"
    fault += f". This run has {longest_seconds:.1f} s."
    # With a library, the version is that of the wheel around it. Upstream's binaries do not tell theirs.
    version = "" if "library" in variant.runtime else variant.runtime.get("executorch", "")
    if not (numbers := tuple(int(number) for number in re.findall(r"\d+", version)[:3])):
        last = ".".join(map(str, _LAST_FAULTY_RUNTIME))
        return [f"The Vulkan runtime's version is unknown. If it is {last} or earlier, it gives {fault}"]
    if numbers > _LAST_FAULTY_RUNTIME:
        return []
    return [f"ExecuTorch {version}'s Vulkan runtime gives {fault} Use a later runtime."]


def _safe_seconds(variant: VariantResult, max_seconds: float) -> float:
    """Those runtimes overrun a buffer when a quantized linear has more rows than inputs, or half as many in fp16."""
    options = variant.options
    ways = options.get("split", 1)
    frames = min(_WIDTH, 4 * _WIDTH / ways**2)
    if "attention" in options.get("quantize", ["attention"]):
        tuned = options.get("graph", "tuned") == "tuned" and not options.get("program")
        narrowed = max(width for bound, width in POSITION_WIDTHS.items() if bound <= max(max_seconds, 1))
        # The projection of positions has two rows for each frame.
        frames = min(frames, (narrowed if tuned else _WIDTH) / 2)
    return float(frames * _FRAME_SECONDS / (2 if _is_half(variant) else 1))
