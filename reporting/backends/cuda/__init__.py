"""CUDA: each method compiled by AOTInductor, on the GPU that will run it."""

from reporting.backends.cuda import driver, toolchain
from reporting.backends.cuda.devices import target_among
from reporting.backends.executorch.delegate import DATA_SUFFIX, QUANTIZATION, Delegate
from reporting.results.schema import Device, VariantResult
from reporting.system.errors import MissingRequirement

_ARCHITECTURE = "compute_capability"


class Cuda(Delegate):
    name, title, delegate = "cuda", "CUDA", "CudaBackend"
    precisions = ("fp32", "fp16", "4w")
    options = (*Delegate.options, *QUANTIZATION, "decoder_backend")
    modules = ".modules:CudaModules"
    lowering = ".lowering:CudaLowering"
    computes_features = True
    loader = ".engine:CudaLoader"
    devices = ".devices:CudaDevices"
    sources = (*Delegate.sources, "executorch/backends/cuda", "executorch/backends/aoti")
    first_release, exports_on_gpu = "1.6.0", True
    remedy = (
        "ExecuTorch 1.6.0's wheel for Linux is the first with it. Set `executorch: 1.6.0` and name no runtime, or run "
        "`pip install executorch==1.6.0` for the interpreter that measures."
    )
    data_names = (f"aoti_cuda_blob{DATA_SUFFIX}",)
    # The whole graph becomes one library, which has no layers left to copy, and its weights fill much of a small GPU.
    stamps, exports_alone = False, True
    quantized_tolerance, simulated_by = 0.25, "vulkan"

    require_toolchain = staticmethod(toolchain.require_cuda_toolchain)

    def export_facts(self, gpu: str | None) -> dict[str, str]:
        """A program holds machine code for the GPU that exported it."""
        device = target_among(driver.list_devices(), gpu).device
        return {"gpu": device.name, _ARCHITECTURE: device.details[_ARCHITECTURE]}

    def export_environment(self, gpu: str | None) -> dict[str, str]:
        """Tuning results outlive the export that found them."""
        from reporting.system.paths import cache_folder

        tuning = {"TORCHINDUCTOR_CACHE_DIR": str(cache_folder("tuning"))}
        return target_among(driver.list_devices(), gpu).environment | tuning

    def check_device(self, variant: VariantResult, device: Device) -> list[str]:
        made_for, found = variant.export.made_for if variant.export else {}, device.details.get(_ARCHITECTURE)
        if made_for and made_for[_ARCHITECTURE] != found:
            raise MissingRequirement(
                f"It was compiled for {made_for['gpu']}, of compute capability {made_for[_ARCHITECTURE]}, and "
                f"{device.name} has {found}. Export it on that kind of GPU, or choose another with `gpu`."
            )
        return []


BACKEND = Cuda()
