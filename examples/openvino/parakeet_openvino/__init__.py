"""OpenVINO on the CPU, through the delegate that ExecuTorch's Linux wheel has."""

from importlib.util import find_spec
from pathlib import Path

from reporting.backends.devices.machine import read_system_file
from reporting.backends.executorch.delegate import Delegate
from reporting.results.schema import Device, VariantResult


class OpenVino(Delegate):
    name, title, delegate = "openvino", "OpenVINO", "OpenvinoBackend"
    options = ("graph", "program", "runtime")
    packages = export_packages = ("openvino",)
    modules = ".lowering:OpenVinoModules"
    lowering = ".lowering:OpenVinoLowering"
    # The encoder becomes one compiled model, which has no layers left to copy.
    stamps = False

    @property
    def environment(self) -> dict[str, str]:
        """The delegate loads OpenVINO's C library, which pip leaves off the search path."""
        spec = find_spec("openvino")
        found = Path(spec.origin).parent.glob("libs/libopenvino_c.so*") if spec and spec.origin else ()
        return super().environment | {"OPENVINO_LIB_PATH": str(min(found, default=""))}

    def place(self, method: str, decoder_backend: str | None) -> str:
        """The features and the decoder's small steps stay with XNNPACK."""
        return self.name if method == "encoder" else "xnnpack"

    def check_device(self, variant: VariantResult, device: Device) -> list[str]:
        warnings = ["OpenVINO chooses its own number of threads, whatever `threads` says."]
        if "bf16" in read_system_file("/proc/cpuinfo"):
            warnings.append("This CPU has bfloat16, in which OpenVINO may compute although fp32 was asked for.")
        return warnings


BACKEND = OpenVino()
