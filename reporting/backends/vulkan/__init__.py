"""Vulkan. Any ExecuTorch wheel can export for it, though none can run it."""

from reporting.backends.contract.options import OWN_ROUNDING, QUANTIZATION, Option, Restriction
from reporting.backends.executorch.delegate import OPTIONS, Delegate
from reporting.backends.vulkan import checks
from reporting.results.schema import VariantResult

_TUNED = Restriction("with the tuned graph", lambda keys: keys.get("graph") != "plain")
_OWN_OPTIONS = {
    "force_fp16": Option(
        meaning="Keep fp32 inputs and outputs, and compute in half.",
        values=(False, True),
        word="forcefp16",
        only=(Restriction("in a precision other than fp16", lambda keys: keys["precision"] != "fp16"),),
    ),
    "split": Option(
        meaning="Split the longest reductions 2 or 4 ways. It adds arithmetic, and pays only on a GPU with idle cores.",
        values=(1, 2, 4),
        word="split{}",
        only=(_TUNED,),
    ),
    "tune_for": Option(
        meaning="The kind of GPU that float linears are arranged for. `device` is `desktop` on a discrete GPU.",
        values=("device", "desktop", "phone"),
        word="for{}",
        only=(_TUNED,),
        by_device=lambda device: "desktop" if device and device.details.get("type") == "discrete GPU" else "phone",
    ),
    "decoder_backend": Option(),
    "partitioner": Option(schema=".partitioner:VulkanOptions"),
}


class Vulkan(Delegate):
    name, title, delegate, api = "vulkan", "Vulkan", "VulkanBackend", "vulkan"
    precisions = ("fp32", "fp16", "8da4w", "4w")
    options = OPTIONS | QUANTIZATION | OWN_ROUNDING | _OWN_OPTIONS
    export_packages = (*Delegate.export_packages, "executorch/backends/vulkan")
    modules = ".modules:VulkanModules"
    lowering = ".lowering:VulkanLowering"
    shares_weights = computes_features = True
    first_release = None
    remedy = checks.HOW_TO_GET_A_RUNTIME

    def check(self, variant: VariantResult, max_seconds: float) -> list[str]:
        notes = super().check(variant, max_seconds)
        checks.check(variant, max_seconds)
        return notes

    def doubts_long_input(self, variant: VariantResult, max_seconds: float) -> bool:
        return checks.runtime_version(variant) is None and checks.may_overrun(variant, max_seconds)


BACKEND = Vulkan()
