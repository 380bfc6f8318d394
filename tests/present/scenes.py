"""Made-up runs that a page has to cope with."""

import wave
from copy import deepcopy

from reporting.present.judge import judge
from reporting.results.schema import DriverAttempt, Failure, Model
from tests.synthetic import SOFTWARE, corrupt, judged, make_results, twelve_variants

GPU_TIMES = {
    "torch-fp32": 1.6,
    "vulkan-fp32": 0.087,
    "vulkan-fp16": 0.072,
    "vulkan-8da4w": 0.06,
    "vulkan-8da4w-forcefp16": 0.059,
    "vulkan-8da4w-forcefp16-decoder-xnnpack": 0.043,
}
NO_GPU = """No hardware Vulkan device was found. Use a machine with a GPU.
Manifests tried:
  radeon_icd.json: No usable device."""


def plain():
    return judged()


def twelve():
    return twelve_variants(30)


def gpu():
    results = make_results(GPU_TIMES, clips=60)
    results.variants[0].size_bytes = None
    results.variants[-1].options["decoder_backend"] = "xnnpack"
    for variant in results.variants:
        corrupt(variant, 0.02)
    results.variants[-1].transcripts["clip-3"] += " slip"
    return judge(results)


def failed():
    results = make_results()
    corrupt(results.variants[2], 0.3)
    results.variants[1].fail("The worker was killed by SIGSEGV. " * 20, "x" * 500)
    return judge(results)


def software():
    results = make_results({"torch-fp32": 1.6, "vulkan-8da4w-forcefp16": 30})
    results.variants[1].device = SOFTWARE
    return judge(results)


def no_gpu():
    results = make_results(GPU_TIMES)
    message = f"{', '.join(list(GPU_TIMES)[1:])}: {NO_GPU}"
    results.failure = Failure(stage="device setup", message=message, exit_code=3)
    tried = DriverAttempt(manifest="radeon_icd.json", library="libvulkan_radeon.so", error="No usable device.")
    results.machines[0].vulkan_drivers = [tried]
    for variant in results.variants:
        variant.timings, variant.transcripts, variant.processes = [], {}, []
        variant.export = variant.size_bytes = None
    for variant in results.variants[1:]:
        variant.device = None
        variant.fail(NO_GPU)
    return judge(results)


def undecided_gate():
    results = make_results({"torch-fp32": 1.6, "xnnpack-8da4w": 0.3, "xnnpack-8da4w-head": 0.32}, process_noise=0.05)
    results.variants[2].options["base"] = "xnnpack-8da4w"
    return judge(results)


def two_models_in_several_languages():
    results = make_results({"torch-fp32": 1.6, "xnnpack-8da4w": 0.3}, clips=12)
    for index, clip in enumerate(results.clips):
        clip.language, clip.set = ("de", "fr", "pt")[index % 3], ("read", "calls")[index % 2]
    for variant in deepcopy(results.variants):
        corrupt(variant, 0.05)
        variant.name, variant.model = f"{variant.name}-ctc", Model(name="ctc", weights="real", fingerprint="ctc")
        results.variants.append(variant)
    return judge(results)


def with_recordings(results, folder):
    with wave.open(str(folder / "clip.wav"), "wb") as recording:
        recording.setparams((1, 2, 16_000, 0, "NONE", ""))
        recording.writeframes(bytes(64_000))
    for clip in results.clips:
        clip.path = str(folder / "clip.wav")
    return results
