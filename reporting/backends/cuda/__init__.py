"""CUDA: each method compiled by AOTInductor, on the GPU that will run it."""

from reporting.backends.cuda import driver, toolchain
from reporting.backends.delegate import DATA_SUFFIX, QUANTIZATION, Delegate
from reporting.results import VariantResult


class Cuda(Delegate):
    name, title, delegate = "cuda", "CUDA", "CudaBackend"
    precisions = ("fp32", "fp16", "4w")
    options = (*Delegate.options, *QUANTIZATION, "decoder_backend")
    modules = ".modules:CudaModules"
    lowering = ".lowering:CudaLowering"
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

    def place(self, method: str, decoder_backend: str | None) -> str:
        return self.name if method == "preprocessor" else super().place(method, decoder_backend)

    def export_facts(self, variant: VariantResult) -> dict[str, str]:
        """A program holds machine code, tuned on the GPU that exported it."""
        return {"gpus": " ".join(gpu.name for gpu in driver.list_devices())}

    def export_environment(self, variant: VariantResult) -> dict[str, str]:
        """Tuning results outlive the export that found them."""
        from reporting.paths import cache_folder

        return {"TORCHINDUCTOR_CACHE_DIR": str(cache_folder("tuning"))}


BACKEND = Cuda()
