"""Vulkan. Any ExecuTorch wheel can export for it, though none can run it."""

from reporting.backends.contract.backend import Published
from reporting.backends.executorch.delegate import OWN_ROUNDING, QUANTIZATION, Delegate
from reporting.backends.vulkan import caveats
from reporting.backends.vulkan.remedy import restate


class Vulkan(Delegate):
    name, title, delegate = "vulkan", "Vulkan", "VulkanBackend"
    precisions = ("fp32", "fp16", "8da4w", "4w")
    options = (*Delegate.options, *QUANTIZATION, *OWN_ROUNDING, "force_fp16", "decoder_backend", "split", "partitioner")
    partitioner = ".partitioner:Options"
    modules = ".modules:VulkanModules"
    lowering = ".lowering:VulkanLowering"
    loader = ".engine:VulkanLoader"
    decoding_methods = (*Delegate.decoding_methods, "step", "joint_logits")
    devices = ".devices:VulkanDevices"
    has_drivers = shares_weights = computes_features = True
    first_release = None
    sources = (*Delegate.sources, "executorch/backends/vulkan")
    remedy = (
        "No published ExecuTorch wheel has it. Name your own build as runtime.python, runtime.library or "
        "runtime.helper, or in PARAKEET_REPORT_VULKAN_PYTHON, _LIBRARY or _HELPER. To build one, see "
        "https://docs.pytorch.org/executorch/stable/backends/vulkan/vulkan-overview.html"
    )
    published = (
        Published("Vulkan", False, 781e6, 0.46, 275, 373),
        Published("Vulkan force_fp16", True, 550e6, 0.32, 360, 746),
    )

    check_device = staticmethod(caveats.check_device)
    check_measured = staticmethod(caveats.check_runtime_version)
    lacks = staticmethod(caveats.lacking_features)
    restate = staticmethod(restate)


BACKEND = Vulkan()
