"""The schema of a run's parameters. Every key has a default."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Backend = Literal["torch", "xnnpack", "vulkan", "cuda", "portable"]
Precision = Literal["fp32", "fp16", "8da4w", "8da8w", "4w", "8w"]
Part = Literal["feed_forward", "attention", "convolution", "projections", "decoder", "joint"]

PRECISIONS: dict[Backend, tuple[Precision, ...]] = {
    "torch": ("fp32", "fp16"),
    "xnnpack": ("fp32", "fp16", "8da4w", "8da8w"),
    "vulkan": ("fp32", "fp16", "8da4w", "4w"),
    "cuda": ("fp32", "fp16", "4w"),
    "portable": ("fp32",),
}
ALL_PARTS: tuple[Part, ...] = ("feed_forward", "attention", "convolution", "projections", "decoder", "joint")
# NeMo holds the pointwise convolutions as convolutions, so upstream's script leaves them float.
UPSTREAM_PARTS: tuple[Part, ...] = ("feed_forward", "attention", "projections", "decoder")


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Runtime(Schema):
    """What executes a .pte. With nothing set, this environment's own ExecuTorch."""

    python: Path | None = None
    """Another interpreter, whose ExecuTorch runs the program."""
    library: Path | None = None
    """A shared library that registers a backend, such as VulkanBackend, with the interpreter's ExecuTorch."""
    runner: Path | None = None
    """Upstream's parakeet_runner, for cold inferences."""
    helper: Path | None = None
    """Upstream's parakeet_helper, for warm repeats."""
    adb: str | None = None
    """Run the binaries on the Android device with this serial, or `any` for the only one attached."""


class Variant(Schema):
    """One way to export and run the model."""

    name: str = ""
    """Its column in the report. By default BACKEND-PRECISION, then each option that differs from its default."""
    backend: Backend = "xnnpack"
    """Where it runs. `torch` is the eager reference."""
    precision: Precision = "fp32"
    """`fp16` takes and returns half. `8da4w` is 8-bit dynamic activations with 4-bit weights, `4w` weights alone."""
    force_fp16: bool = False
    """Vulkan: keep fp32 inputs and outputs, and compute in half."""
    group_size: int = 32
    """Weights that share a scale, for 4-bit precisions. 8-bit weights have a scale per channel."""
    quantize: tuple[Part, ...] = ALL_PARTS
    """The parts to quantize, or `all`, or `upstream` for the narrower choice of upstream's script."""
    embedding: Literal["float", "8w", "4w"] = "float"
    """How the decoder's embedding is stored."""
    keep_float: tuple[int, ...] = ()
    """Encoder layers, counted from 0, that stay unquantized."""
    decoder_backend: Literal["xnnpack", "portable"] | None = None
    """Place decoder_step and joint on this CPU backend, so that their tiny steps do not wait on the GPU."""
    graph: Literal["tuned", "plain"] = "tuned"
    """`plain` is the untuned encoder, one linear per weight matrix: the baseline for `tuned`."""
    split: int = 1
    """Vulkan: split the longest reductions 2 or 4 ways. It adds arithmetic, and pays only on a GPU with idle cores."""
    partitioner: dict[str, Any] = Field(default_factory=dict)
    """Options for the backend's partitioner."""
    torch_device: Literal["cpu", "cuda"] = "cpu"
    """Where a `torch` variant runs."""
    program: Path | None = None
    """A ready .pte, such as one from upstream's export script, to run in place of an export."""
    export_python: Path | None = None
    """Another interpreter, whose ExecuTorch makes the export."""
    runtime: Runtime | None = None
    """This variant's own runtime, in place of the run's."""
    base: str | None = None
    """Another variant of this run. This one fails if it regresses against it, by the `gate` thresholds."""
    optional: bool = False
    """Skip it when its device or runtime is missing."""


class Accuracy(Schema):
    """Checks that fail a variant. Rates are fractions."""

    max_wer: float | None = Field(None, ge=0)
    """The highest WER allowed."""
    max_wer_increase: float = Field(0.01, ge=0)
    """The most that WER may exceed the fp32 reference's."""
    max_disagreement: float = Field(0.05, ge=0)
    """The highest word error rate against the fp32 reference's transcripts."""
    floor_words: int = Field(2, ge=0)
    """This many wrong words never fail a check, however small the sample."""
    budget: float = Field(0.005, ge=0)
    """A sweep recommends the fastest variant whose WER is within this of the reference's."""


class Gate(Schema):
    """The regressions that `compare` and `base` tolerate, as fractions."""

    latency: float = Field(0.05, ge=0)
    """Relative rise in warm inference time."""
    size: float = Field(0.01, ge=0)
    """Relative rise in file size."""
    memory: float = Field(0.10, ge=0)
    """Relative rise in peak memory."""
    wer: float = Field(0.005, ge=0)
    """Absolute rise in WER."""


class Params(Schema):
    title: str = "Parakeet on ExecuTorch"
    """The report's heading."""
    model: str = "nvidia/parakeet-tdt-0.6b-v3"
    """A hub name or a folder; or a seeded stand-in: `tiny` for smoke runs, `random` for full-size timing."""
    audio: str = "sample"
    """`sample`, a file, a folder, a JSONL, CSV or TSV manifest, or `librispeech:test-clean` and its siblings."""
    language: str = "en"
    """Of clips that do not state theirs. It selects the text normaliser."""
    limit: int | None = Field(None, ge=1)
    """Use this many clips, chosen by `seed`."""
    seed: int = 0
    """Chooses the subset of clips."""
    device: Literal["hardware", "software"] = "hardware"
    """What a GPU variant may run on."""
    gpu: str | None = None
    """Selects one of several devices, by index or by part of its name."""
    variants: tuple[Variant, ...] = (
        Variant(name="torch-fp32", backend="torch"),
        Variant(name="xnnpack-8da4w", precision="8da4w"),
    )
    """Names, or mappings of the keys below. A list in a mapping sweeps."""
    runtime: Runtime = Runtime()
    """For every ExecuTorch variant that names none of its own."""
    max_seconds: float = Field(35, ge=1, le=50)
    """The longest audio that an export takes in one call. Longer recordings are windowed."""
    repeats: int = Field(10, ge=1, le=10_000)
    """Timed rounds per variant, spread over its processes."""
    processes: int = Field(3, ge=1, le=100)
    """Fresh processes per variant, at most `repeats`."""
    warmup: int = Field(1, ge=0, le=1000)
    """Untimed calls per timed clip and process, after the first call."""
    timed_clips: int = Field(1, ge=1, le=1000)
    """How many clips are repeated: the one nearest 7.2 s, then others spread by length. Every clip runs once."""
    threads: int | None = Field(None, ge=1, le=1024)
    """CPU threads per worker. By default, one for each core that it may use."""
    timeout: float = Field(600, gt=0)
    """Seconds that one load or one inference may take."""
    export_timeout: float = Field(7200, gt=0)
    """Seconds that one export may take."""
    profile: bool = False
    """Add time by operator, and the distance from the device's floors."""
    accuracy: Accuracy = Accuracy()
    """Checks that fail a variant."""
    gate: Gate = Gate()
    """Regression thresholds."""
    notebooks: tuple[Path, ...] = ()
    """Your own notebooks, each run after measuring and added as a section of the report."""
