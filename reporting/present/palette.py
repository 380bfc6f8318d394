"""Colours and markers. The fixed colours are from Okabe and Ito's and Paul Tol's colour-blind-safe palettes."""

from colorsys import hls_to_rgb
from hashlib import sha256

COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#7B68D9", "#999933", "#AA4499", "#44AA99", "#CC6677", "#A6761D",
)  # fmt: skip
MARKERS = "osD^vP<X>hp"
# The bundled profiles' variants, so that those which run side by side are far apart.
_KNOWN = {"torch-fp32": "#848D97"} | {
    name: colour
    for colour, names in zip(
        COLOURS,
        (
            ("xnnpack-8da4w", "cuda-4w"),
            ("xnnpack-8da8w", "vulkan-8da4w-forcefp16", "cuda-fp32"),
            ("xnnpack-fp32", "torch-fp32-cuda"),
            ("onnx-int8", "vulkan-fp32"),
            ("xnnpack-8da4w-g0-calibrated-400mb", "vulkan-8da4w"),
            ("vulkan-fp16", "ggml-q8"),
            ("cuda-fp16", "xnnpack-fp16"),
            ("webgpu-fp16", "torch-fp16-cuda", "xnnpack-8da4w-calibrated-450mb"),
            ("ggml-fp16", "ggml-fp16-vulkan", "vulkan-8da4w-forcefp16-decoder-xnnpack"),
            ("webgpu-fp32",),
            ("webgpu-4w",),
            ("onnx-fp32", "ggml-q4-vulkan"),
        ),
        strict=True,
    )
    for name in names
}


def variant_colour(name: str) -> str:
    """It follows from the name alone, so it is the same on every page. It shows on light and dark paper."""
    hue, light = sha256(name.encode(errors="replace")).digest()[:2]
    made = "".join(f"{round(255 * part):02X}" for part in hls_to_rgb(hue / 256, 0.4 + 0.2 * light / 256, 0.6))
    return _KNOWN.get(name, f"#{made}")


def colour_of(index: int) -> str:
    """For series that are not variants."""
    return COLOURS[index % len(COLOURS)]


def marker_of(index: int) -> str:
    return MARKERS[index % len(MARKERS)]
