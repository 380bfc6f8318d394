"""XNNPACK, on the CPU."""

from reporting.backends.contract.options import MIXED_WIDTHS, OWN_ROUNDING, QUANTIZATION, Option
from reporting.backends.executorch.delegate import OPTIONS, Delegate


class Xnnpack(Delegate):
    name, title, delegate = "xnnpack", "XNNPACK", "XnnpackBackend"
    precisions = ("fp32", "fp16", "8da4w", "8da8w")
    options = (
        OPTIONS
        | QUANTIZATION
        | OWN_ROUNDING
        | MIXED_WIDTHS
        | {"partitioner": Option(schema=".partitioner:XnnpackOptions")}
    )
    export_packages = (*Delegate.export_packages, "executorch/backends/xnnpack")
    modules = ".modules:XnnpackModules"
    lowering = ".lowering:XnnpackLowering"
    remedy = "Use a published ExecuTorch wheel, or build yours with XNNPACK."
    shares_weights = True


BACKEND = Xnnpack()
