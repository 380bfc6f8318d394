"""Refuses the Vulkan variants that would run without a complaint and be wrong, or not what their names say."""

from reporting.backends.contract.variant import Options, options_of
from reporting.results.schema import Device, VariantResult
from reporting.system.environments.releases import numbers_of
from reporting.system.errors import MissingRequirement, ReportError

HOW_TO_GET_A_RUNTIME = (
    "No published ExecuTorch wheel has it. Build ExecuTorch's Python package with its Vulkan backend, as "
    "https://docs.pytorch.org/executorch/stable/backends/vulkan/vulkan-overview.html describes, and set "
    "PARAKEET_REPORT_VULKAN_PYTHON to that interpreter. The `webgpu` and `ggml` variants use Vulkan with no build."
)
_HALF = {"storage_16bit": "16-bit storage", "float16": "float16 arithmetic"}
_LAST_FAULTY_RUNTIME = "1.4.1"
_WIDTH, _FRAME_SECONDS = 1024, 0.08
# How wide the tuned graph's table of positions is at least, from each `max_seconds` on.
POSITION_WIDTHS = {1: 32, 3: 64, 8: 96, 15: 128, 20: 160, 25: 192, 30: 224, 40: 256, 50: 288}


def check(variant: VariantResult, max_seconds: float) -> None:
    if variant.device:
        _check_features(options_of(variant), variant.device)
        _check_textures(variant, variant.device)
    version = runtime_version(variant)
    if version and numbers_of(version) <= numbers_of(_LAST_FAULTY_RUNTIME) and may_overrun(variant, max_seconds):
        raise ReportError(
            f"ExecuTorch {version}'s Vulkan runtime gives wrong 8da4w results, without an error, from about "
            f"{_safe_seconds(options_of(variant), max_seconds):.1f} s of audio with this export. Use a later runtime, "
            "or vulkan-4w."
        )


def runtime_version(variant: VariantResult) -> str | None:
    """With a library, the version is only that of the wheel around it. Upstream's binaries do not tell theirs."""
    version = variant.runtime.get("executorch")
    return None if "library" in variant.runtime or version == "unknown" else version


def may_overrun(variant: VariantResult, max_seconds: float) -> bool:
    """The export's bound counts, not the clips at hand: an app would pass it audio of any length up to that."""
    return variant.precision == "8da4w" and max_seconds > _safe_seconds(options_of(variant), max_seconds)


def _check_features(options: Options, device: Device) -> None:
    """A feature that a phone's listing leaves out is unknown, and does not count as lacking."""
    lacks = {feature for feature, supported in device.features.items() if not supported}
    if options.is_half and (half := [label for feature, label in _HALF.items() if feature in lacks]):
        problem, instead = f"{' and '.join(half)}, so the runtime would compute in fp32", "fp32 and no force_fp16"
    elif options.weight_bits and "storage_8bit" in lacks:
        problem, instead = "8-bit storage, which quantized shaders need", "fp32"
    elif options.rounds_activations and "integer_dot_product" in lacks:
        problem, instead = "integer dot products, so the runtime would leave the activations unquantized", "4w"
    else:
        return
    raise MissingRequirement(f"{device.name} lacks {problem}. Use a variant with {instead}, or another `gpu`.")


def _check_textures(variant: VariantResult, device: Device) -> None:
    """The runtime does not look at the device's limit."""
    needed = max((method.largest_texture or 0 for method in variant.export.methods), default=0) if variant.export else 0
    if needed > (limit := int(device.details.get("max_texture_3d", needed))):
        raise ReportError(
            f"The export has a texture {needed:,} long, and {device.name} allows {limit:,}. Give the variant "
            f"`partitioner: {{texture_limits: [{limit}, {limit}, {limit}]}}`."
        )


def _safe_seconds(options: Options, max_seconds: float) -> float:
    """Old runtimes overrun a buffer when a quantized linear has more rows than inputs, or half as many in fp16."""
    frames = min(_WIDTH, 4 * _WIDTH / options.split**2)
    if "attention" in (options.quantize or ["attention"]):
        narrowed = max(width for bound, width in POSITION_WIDTHS.items() if bound <= max(max_seconds, 1))
        # The projection of positions has two rows for each frame.
        frames = min(frames, (narrowed if options.is_tuned and not options.program else _WIDTH) / 2)
    return frames * _FRAME_SECONDS / (2 if options.is_half else 1)
