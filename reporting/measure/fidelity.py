"""The ways in which a variant can run without a complaint and not be what its name says."""

import re

from reporting.device.runtimes import DELEGATES
from reporting.errors import MissingRequirement
from reporting.measure.plan import Job
from reporting.results import Device, VariantResult

_HALF = {"storage_16bit": "16-bit storage", "float16": "float16 arithmetic"}
_ASSUMED_TEXTURE = 16_384
_LAST_FAULTY_RUNTIME, _FAULTY_FROM_SECONDS = (1, 4, 1), 20


def check_features(job: Job, device: Device) -> list[str]:
    """Warnings for what the device lacks. Half precision that a GPU cannot give is refused."""
    warnings = []
    lacks = {feature for feature, supported in device.features.items() if not supported}
    half = " and ".join(label for feature, label in _HALF.items() if feature in lacks)
    if half and (job.precision == "fp16" or job.force_fp16):
        warnings.append(f"Not fp16: {device.name} lacks {half}, so the runtime computes in fp32 instead.")
        if device.kind == "gpu":
            raise MissingRequirement(f"{warnings[0]} Choose an fp32 variant, or another device with `gpu`.")
    if job.precision.startswith("8da") and "integer_dot_product" in lacks:
        warnings.append(f"{device.name} lacks integer dot products, so {job.precision} runs weight-only.")
    if job.precision not in ("fp32", "fp16") and "storage_8bit" in lacks:
        warnings.append(f"{device.name} lacks 8-bit storage, which quantized shaders may need.")
    if (width := int(device.details.get("max_texture_3d", _ASSUMED_TEXTURE))) < _ASSUMED_TEXTURE:
        warnings.append(
            f"{device.name} allows 3D textures {width:,} wide. Export assumes {_ASSUMED_TEXTURE:,} unless "
            "partitioner.texture_limits says otherwise, and the runtime does not check."
        )
    return warnings


def check_delegates(variant: VariantResult) -> None:
    """Fails a program that was lowered for another backend than the variant's."""
    methods = {method.name: set(method.delegates) for method in variant.export.methods} if variant.export else {}
    if "encoder" not in methods:
        return
    wanted, found = DELEGATES.get(variant.backend), methods["encoder"]
    foreign = set().union(*methods.values()) - {wanted, DELEGATES["xnnpack"]}
    if (wanted not in found if wanted else found) or foreign:
        runs_on = ", ".join(sorted(found | foreign)) or "the portable CPU kernels"
        variant.fail(f"The program runs on {runs_on}, so it cannot be measured as {variant.backend}.")


def check_runtime_version(variant: VariantResult, longest_seconds: float) -> None:
    version = variant.runtime.get("executorch", "")
    numbers = tuple(int(number) for number in re.findall(r"\d+", version)[:3])
    affected = (variant.backend, variant.precision) == ("vulkan", "8da4w") and longest_seconds >= _FAULTY_FROM_SECONDS
    if affected and numbers and numbers <= _LAST_FAULTY_RUNTIME:
        variant.warnings.append(
            f"ExecuTorch {version}'s Vulkan runtime gives wrong 8da4w results, without an error, on audio from about "
            f"{_FAULTY_FROM_SECONDS} s. This run has {longest_seconds:.0f} s. Use a later runtime."
        )
