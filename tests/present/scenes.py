"""Made-up runs that a page has to cope with."""

import wave
from copy import deepcopy
from dataclasses import replace
from random import Random

from reporting.analysis.two_runs import compare_results
from reporting.present.judge import judge
from reporting.results.schema import DriverAttempt, Failure, Model
from tests.synthetic import (
    DEFAULT_TIMES,
    SOFTWARE,
    add_a_word,
    corrupt,
    digest,
    judged,
    make_results,
    mishear,
    twelve_variants,
)

GPU_TIMES = {
    "torch-fp32": 1.6,
    "vulkan-fp32": 0.087,
    "vulkan-fp16": 0.072,
    "vulkan-8da4w": 0.06,
    "vulkan-8da4w-forcefp16": 0.059,
    "vulkan-8da4w-forcefp16-decoder-xnnpack": 0.043,
}
DECIDE_TIMES = {"torch-fp32": 1.6, "xnnpack-8da4w-g0-calibrated-400mb": 0.3, "xnnpack-8da8w": 0.35, "xnnpack-fp32": 0.8}
NO_GPU = """No hardware Vulkan device was found. Use a machine with a GPU.
Manifests tried:
  radeon_icd.json: No usable device."""


def provisional():
    results = make_results({"torch-fp32": 1.6, "xnnpack-8da4w": 0.3}, clips=4)
    results.command = "parakeet-report run quick"
    return judge(results)


def wrong_words():
    results = make_results()
    corrupt(results.variants[2], 0.3)
    return judge(results)


def conditions():
    results = make_results(DECIDE_TIMES, clips=90)
    add_a_word(results.variants[1], results.clips[:20])
    for level, rate in ((10, 0.1), (0, 0.5)):
        for clip in results.clips[:12]:
            name = f"{clip.id}-babble{level}"
            results.clips.append(
                replace(clip, id=name, sha256=digest(name), condition="babble", level=level, source=clip.id)
            )
            for variant in results.variants:
                variant.transcripts[name] = mishear(variant.transcripts[clip.id], rate, Random(name))
    return judge(results)


def compared(slowdown=1.0, **sampling):
    times = DEFAULT_TIMES | {"xnnpack-8da4w": DEFAULT_TIMES["xnnpack-8da4w"] * slowdown}
    return judged(process_noise=0.001, sample_noise=0.005), judged(
        times, seed=1, **{"process_noise": 0.001, "sample_noise": 0.005} | sampling
    )


def comparison_pass():
    return compare_results(*compared())


def comparison_undecided():
    return compare_results(*compared(1.05, process_noise=0.05))


def comparison_fail():
    base, new = compared(2)
    slow = new.variants[2]
    slow.export.sha256, slow.options["graph"] = "another", "plain"
    slow.export.methods[1].cpu_operators = {f"aten::operator_{index}": 9 for index in range(30)}
    return compare_results(base, new)


def twelve():
    return twelve_variants(30)


def gpu():
    results = make_results(GPU_TIMES, clips=60)
    results.variants[0].size_bytes = None
    results.variants[-1].options["decoder_backend"] = "xnnpack"
    for variant in results.variants:
        corrupt(variant, 0.02)
    results.variants[-1].transcripts["clip-3"] += " slip"
    results.clips[3].public = False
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
        variant.status, variant.error, variant.device = "skipped", NO_GPU, None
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
