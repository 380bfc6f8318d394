"""CUDA: each method compiled by AOTInductor, on the GPU that will run it."""

from collections.abc import Mapping

from reporting.backends.contract.devices import ARCHITECTURE, Target
from reporting.backends.contract.options import QUANTIZATION, Option
from reporting.backends.cuda import devices, toolchain
from reporting.backends.cuda.devices import target_among
from reporting.backends.executorch.delegate import DATA_SUFFIX, OPTIONS, Delegate
from reporting.results.schema import VariantResult
from reporting.system.errors import MissingRequirement


class Cuda(Delegate):
    name, title, delegate, api = "cuda", "CUDA", "CudaBackend", "cuda"
    precisions = ("fp32", "fp16", "4w")
    options = OPTIONS | QUANTIZATION | {"decoder_backend": Option()}
    export_packages = (*Delegate.export_packages, "executorch/backends/cuda", "executorch/backends/aoti")
    files = (*Delegate.files, f"aoti_cuda_blob{DATA_SUFFIX}")
    modules = ".modules:CudaModules"
    lowering = ".lowering:CudaLowering"
    computes_features = True
    first_release, exports_on_gpu = "1.6.0", True
    remedy = (
        "ExecuTorch 1.6.0's wheel for Linux is the first with it. Set `executorch: 1.6.0` and name no runtime, or run "
        "`pip install executorch==1.6.0` for the interpreter that measures."
    )
    # The whole graph becomes one library, which has no layers left to copy.
    stamps = False
    quantized_tolerance, simulated_by = 0.25, "vulkan"

    def export_gpu(self, gpu: str | None, precision: str) -> Target:
        from reporting.system.paths import cache_folder

        target = target_among(devices.list_devices(), gpu)
        toolchain.require_capability(target.device, precision)
        # Tuning results outlive the export that found them.
        target.environment["TORCHINDUCTOR_CACHE_DIR"] = str(cache_folder("tuning"))
        return target

    def check_exporter(self, libraries: Mapping[str, str]) -> None:
        toolchain.require_cuda_toolchain(libraries)

    def check(self, variant: VariantResult, max_seconds: float) -> list[str]:
        made_for, device = variant.export.made_for if variant.export else {}, variant.device
        if made_for and device and made_for[ARCHITECTURE] != (found := device.details.get(ARCHITECTURE)):
            raise MissingRequirement(
                f"It was compiled for {made_for['gpu']}, of compute capability {made_for[ARCHITECTURE]}, and "
                f"{device.name} has {found}. Export it on that kind of GPU, or choose another with `gpu`."
            )
        return super().check(variant, max_seconds)


BACKEND = Cuda()
