"""Seeded, made-up results for testing and benchmarking analysis and presentation. Nothing here was measured."""

import hashlib
import random
from math import exp

from reporting.config.run import Params
from reporting.config.variant import Variant
from reporting.present.judge import judge
from reporting.results.schema import (
    Clip,
    Device,
    Export,
    Machine,
    Method,
    Model,
    Process,
    Results,
    Timing,
    VariantResult,
)

VOCABULARY = ("the", "a", "voice", "from", "beyond", "world", "was", "calling", "river", "stone", "quiet", "letter")
FEATURES = ("storage_8bit", "storage_16bit", "float16", "integer_dot_product")
CPU = Device(name="Synthetic CPU", kind="cpu", api="cpu")
GPU = Device(name="Synthetic GPU", kind="gpu", api="vulkan", driver="1.0", features=dict.fromkeys(FEATURES, True))
SOFTWARE = Device(name="Synthetic rasteriser", kind="software", api="vulkan", features=dict.fromkeys(FEATURES, False))
SIZES = {"fp32": 2_440_000_000, "fp16": 1_220_000_000, "8da8w": 650_000_000}
DEFAULT_TIMES = {"torch-fp32": 1.6, "xnnpack-fp32": 0.6, "xnnpack-8da4w": 0.3}


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def make_clips(count):
    rng = random.Random(0)
    lengths = [7.2, *(rng.uniform(2, 20) for _ in range(count - 1))]
    return [
        Clip(
            id=f"clip-{index}",
            path=f"absent/{index}.wav",
            sha256=digest(f"audio {index}"),
            samples=int(seconds * 16_000),
            reference=" ".join(rng.choices(VOCABULARY, k=int(seconds * 2.7))),
            public=True,
        )
        for index, seconds in enumerate(lengths)
    ]


def make_samples(rng, seconds, processes=3, repeats=10, process_noise=0.01, sample_noise=0.02, drift=None):
    offsets = [rng.gauss(0, process_noise) for _ in range(processes)]
    turns = [(turn * processes // repeats, turn) for turn in range(repeats)]
    return {
        (process, turn): seconds * exp(offsets[process] + rng.gauss(0, sample_noise) + (drift[turn] if drift else 0))
        for process, turn in turns
    }


def make_timing(clip, phase, seconds, process=0, turn=0, decoded=True):
    return Timing(
        process=process,
        round=turn,
        clip=clip.id,
        phase=phase,
        started_s=float(turn),
        preprocess_s=0.02 * seconds,
        encoder_s=0.88 * seconds,
        decode_s=0.1 * seconds if decoded else None,
        frames=int(clip.seconds * 12.5),
        tokens=int(clip.seconds * 4) if decoded else 0,
        runtime_s=0.89 * seconds,
    )


def mishear(text, rate, rng):
    return " ".join("wrong" if rng.random() < rate else word for word in text.split())


def make_variant(name, seconds, clips, rng, decoded=True, **sampling):
    backend, precision, *_ = name.split("-")
    options = Variant.model_validate({"name": name, "backend": backend, "precision": precision}).model_dump(mode="json")
    options["force_fp16"] = "forcefp16" in name
    samples = make_samples(rng, seconds, **sampling)
    processes = sorted({process for process, _ in samples})
    size = SIZES.get(precision, 380_000_000)
    variant = VariantResult(name=name, backend=backend, precision=precision, options=options, size_bytes=size)
    variant.device, variant.runtime = GPU if backend == "vulkan" else CPU, {"runner": "python", "threads": "4"}
    variant.processes = [Process(index=index, load_s=size / 1e9, peak_memory_bytes=size + 10**8) for index in processes]
    variant.timings = [make_timing(clips[0], "first", 2 * seconds, index, 0, decoded) for index in processes]
    variant.timings += [make_timing(clips[0], "warm", value, *turn, decoded) for turn, value in samples.items()]
    variant.timings += [
        make_timing(clip, "corpus", seconds * clip.seconds / 7.2 * rng.uniform(1, 1.2), decoded=decoded)
        for clip in clips
    ]
    if decoded:
        variant.transcripts = {clip.id: f"{clip.reference.capitalize()}." for clip in clips}
    if backend != "torch":
        methods = [
            Method(name=method, delegates={f"{backend.capitalize()}Backend": 1}, cpu_operators={"aten::add": 2})
            for method in ("preprocessor", "encoder", "decoder_step", "joint")
        ]
        share = 0.0 if precision.startswith("fp") else 0.97
        variant.export = Export(
            key=name, sha256=digest(name), size_bytes=size, seconds=60.0, methods=methods, quantized_share=share
        )
    return variant


def make_results(times=None, clips=8, weights="real", seed=0, **sampling):
    """Measured and not yet judged. `times` maps variant names to their true inference seconds."""
    rng, corpus = random.Random(seed), make_clips(clips)
    variants = [
        make_variant(name, seconds, corpus, rng, weights != "random", **sampling)
        for name, seconds in (times or DEFAULT_TIMES).items()
    ]
    return Results(
        title="Synthetic results",
        started="2026-01-01T00:00:00+00:00",
        tool_version="0.1.0",
        params=Params().model_dump(mode="json") | {"variants": [variant.options for variant in variants]},
        command="parakeet-report run synthetic.yaml",
        model=Model(name="synthetic", weights=weights, fingerprint=digest(weights)),
        machines=[Machine(system="Linux", cpu=CPU.name, cores=4, memory_bytes=2**34)],
        clips=corpus,
        timed_clips=[corpus[0].id],
        variants=variants,
    )


def judged(*args, **kwargs):
    return judge(make_results(*args, **kwargs))


def corrupt(variant, rate, seed=0):
    rng = random.Random(seed)
    variant.transcripts = {clip: mishear(text, rate, rng) for clip, text in variant.transcripts.items()}


def keep_busy(results):
    for variant in results.variants:
        for timing in variant.timings:
            timing.busy = True
    return results


def unlabelled(results):
    for clip in results.clips:
        clip.reference = None
    return results


def add_a_word(variant, clips):
    for clip in clips:
        variant.transcripts[clip.id] += " wrong"


def findings(decision, outcome):
    return [ground.finding for ground in decision.grounds if ground.finding.outcome == outcome]


def kind_of(finding):
    """What tells it from the others of its type: a figure's column, a measure, a fault, a state or a cause."""
    if hasattr(finding, "figure"):
        return finding.figure.column
    return next(getattr(finding, key) for key in ("measure", "kind", "state", "why") if hasattr(finding, key))


def regressions(comparison):
    return list(map(kind_of, findings(comparison.decision, "fails")))


def twelve_variants(clips):
    names = ["torch-fp32", "xnnpack-fp32", "xnnpack-fp16", "xnnpack-8da8w", "xnnpack-8da4w", "xnnpack-8da4w-g128"]
    names += ["vulkan-fp32", "vulkan-fp16", "vulkan-4w", "vulkan-8da4w", "vulkan-8da4w-g128", "vulkan-8da4w-forcefp16"]
    results = make_results({name: 1.6 * 0.76**index for index, name in enumerate(names)}, clips)
    for index, variant in enumerate(results.variants):
        corrupt(variant, 0.02)
        corrupt(variant, 0.0006 * index, seed=index + 1)
    return judge(results)
