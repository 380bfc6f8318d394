"""XNNPACK, on the CPU."""

from reporting.backends.contract.backend import Published
from reporting.backends.executorch.delegate import OWN_ROUNDING, QUANTIZATION, Delegate


class Xnnpack(Delegate):
    name, title, delegate = "xnnpack", "XNNPACK", "XnnpackBackend"
    precisions = ("fp32", "fp16", "8da4w", "8da8w")
    options = (*Delegate.options, *QUANTIZATION, *OWN_ROUNDING, "budget_mb", "partitioner")
    group_sizes = (*Delegate.group_sizes, 0)
    partitioner = ".partitioner:Options"
    modules = ".modules:XnnpackModules"
    lowering = ".lowering:XnnpackLowering"
    sources = (*Delegate.sources, "executorch/backends/xnnpack")
    remedy = "Use a published ExecuTorch wheel, or build yours with XNNPACK."
    is_plain_cpu = shares_weights = True
    published = (Published("XNNPACK", False, 686e6, 0.56, 188, 657),)


BACKEND = Xnnpack()
