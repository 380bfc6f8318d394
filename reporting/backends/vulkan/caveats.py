"""The ways in which a Vulkan variant can run without a complaint and not be what its name says."""

import re

from reporting.errors import MissingRequirement
from reporting.results import Device, VariantResult

_HALF = {"storage_16bit": "16-bit storage", "float16": "float16 arithmetic"}
_ASSUMED_TEXTURE = 16_384
_LAST_FAULTY_RUNTIME, _FAULTY_FROM_SECONDS = (1, 4, 1), 20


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


def check_runtime_version(variant: VariantResult, longest_seconds: float) -> list[str]:
    version = variant.runtime.get("executorch", "")
    numbers = tuple(int(number) for number in re.findall(r"\d+", version)[:3])
    affected = variant.precision == "8da4w" and longest_seconds >= _FAULTY_FROM_SECONDS
    if not (affected and numbers and numbers <= _LAST_FAULTY_RUNTIME):
        return []
    return [
        f"ExecuTorch {version}'s Vulkan runtime gives wrong 8da4w results, without an error, on audio from about "
        f"{_FAULTY_FROM_SECONDS} s. This run has {longest_seconds:.0f} s. Use a later runtime."
    ]
