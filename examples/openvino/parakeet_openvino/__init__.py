"""OpenVINO on the CPU, through the delegate that ExecuTorch's Linux wheel has."""

from reporting.backends.contract.options import Option
from reporting.backends.devices.machine import read_system_file
from reporting.backends.executorch.delegate import Delegate
from reporting.results.schema import VariantResult
from reporting.system.errors import MissingRequirement


class OpenVino(Delegate):
    name, title, delegate = "openvino", "OpenVINO", "OpenvinoBackend"
    options = dict.fromkeys(("graph", "program", "runtime"), Option())
    packages = ("openvino",)
    export_packages = (*Delegate.export_packages, "openvino")
    modules = ".lowering:OpenVinoModules"
    lowering = ".lowering:OpenVinoLowering"
    loader = ".loader:OpenVinoLoader"
    app_engine = None
    # The encoder becomes one compiled model, which has no layers left to copy.
    stamps = False

    def place(self, method: str, decoder_backend: str | None) -> str:
        """The features and the decoder's small steps stay with XNNPACK."""
        return self.name if method == "encoder" else "xnnpack"

    def check(self, variant: VariantResult, max_seconds: float) -> list[str]:
        if "bf16" in read_system_file("/proc/cpuinfo"):
            raise MissingRequirement(
                "This CPU has bfloat16, and ExecuTorch's delegate cannot tell OpenVINO to keep to fp32 on it."
            )
        notes = super().check(variant, max_seconds)
        return [*notes, "OpenVINO chooses its own number of threads, whatever `threads` says."]


BACKEND = OpenVino()
