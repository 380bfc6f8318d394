"""The schema of a run's parameters. Every key has a default."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from reporting.config.audio_sets import Audio
from reporting.config.choices import (
    ALL_PARTS,
    GROUP_SIZES,
    PART_SETS,
    PRECISIONS,
    SCOPES,
    SPLITS,
    UPSTREAM_PARTS,
    Backend,
    Part,
    Precision,
)
from reporting.config.locations import absolute
from reporting.config.naming import name_of, with_named_options
from reporting.config.partitioners import validate_options
from reporting.config.schema import Fraction, Schema, as_list, is_nothing, language_code, suggest
from reporting.config.sweep import expand_variants

__all__ = [
    "ALL_PARTS",
    "PRECISIONS",
    "UPSTREAM_PARTS",
    "Accuracy",
    "Backend",
    "Gate",
    "Params",
    "Part",
    "Precision",
    "Runtime",
    "Variant",
]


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

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.python or self.library) and (self.runner or self.helper or self.adb):
            raise ValueError("takes python and library, or upstream's runner, helper and adb, but not both kinds.")
        return self


class Variant(Schema):
    """One way to export and run the model."""

    name: str = ""
    """Its column in the report. By default BACKEND-PRECISION, then each option that differs from its default."""
    backend: Backend = "xnnpack"
    """Where it runs. `torch` is the eager reference."""
    precision: Precision = "fp32"
    """`fp16` takes and returns half. `8da4w` is 8-bit dynamic activations with 4-bit weights, `4w` weights alone."""
    force_fp16: bool = False
    """Keep fp32 inputs and outputs, and compute in half."""
    group_size: int = 32
    """Weights that share a scale. 8-bit weights have a scale per channel."""
    quantize: tuple[Part, ...] = ALL_PARTS
    """The parts to quantize, or `all`, or `upstream` for the narrower choice of upstream's script."""
    embedding: Literal["float", "8w", "4w"] = "float"
    """How the decoder's embedding is stored."""
    keep_float: tuple[Annotated[int, Field(ge=0, lt=256)], ...] = ()
    """Encoder layers, counted from 0, that stay unquantized."""
    decoder_backend: Literal["xnnpack", "portable"] | None = None
    """Place decoder_step and joint on this CPU backend, so that their tiny steps do not wait on the GPU."""
    graph: Literal["tuned", "plain"] = "tuned"
    """`plain` is the untuned encoder, one linear per weight matrix: the baseline for `tuned`."""
    split: int = 1
    """Split the longest reductions 2 or 4 ways. It adds arithmetic, and pays only on a GPU with idle cores."""
    stamp: bool = True
    """Lower one encoder layer and copy it for the others. Off, every layer is lowered: the same model, more slowly."""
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

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        return with_named_options(entry)

    @field_validator("precision", mode="before")
    @classmethod
    def _supported(cls, precision: Any, info: ValidationInfo) -> Any:
        backend = info.data.get("backend")
        if backend and isinstance(precision, str) and precision.strip().lower() not in PRECISIONS[backend]:
            pairs = "; ".join(f"{other}: {', '.join(PRECISIONS[other])}" for other in PRECISIONS if other != backend)
            raise ValueError(
                f"{backend}-{precision[:80]} is not supported.{suggest(precision, PRECISIONS[backend])} "
                f"Use {', '.join(f'{backend}-{valid}' for valid in PRECISIONS[backend])} ({pairs})."
            )
        return precision

    @field_validator("quantize", mode="before")
    @classmethod
    def _named_parts(cls, value: Any) -> list[Any]:
        names = [str(item).lower() for item in as_list(value)]
        parts = [part for name in names for part in PART_SETS.get(name, (name,))]
        valid = (*PART_SETS, *ALL_PARTS)
        if not parts or not set(parts) <= set(ALL_PARTS):
            wrong = next((part for part in parts if part not in ALL_PARTS), "")
            raise ValueError(f"must be from {', '.join(valid)}, not {wrong[:80]!r}.{suggest(wrong, valid)}")
        return [part for part in ALL_PARTS if part in parts]

    @field_validator("partitioner", mode="before")
    @classmethod
    def _no_options(cls, value: Any) -> Any:
        return {} if is_nothing(value) else value

    @field_validator(*SCOPES)
    @classmethod
    def _applies(cls, value: Any, info: ValidationInfo) -> Any:
        key, known = str(info.field_name), info.data
        steps = {"group_size": GROUP_SIZES, "split": SPLITS}.get(key)
        if steps and value not in steps:
            raise ValueError(f"must be one of {', '.join(map(str, steps))}, not {value}.")
        default = cls.model_fields[key].get_default(call_default_factory=True)
        if value == default or not {"backend", "precision"} <= known.keys():
            return value
        scope, applies = SCOPES[key]
        if not applies(known):
            raise ValueError(f"does not apply to {known['backend']}-{known['precision']}, only to {scope}.")
        if key == "partitioner":
            return validate_options(known["backend"], value)
        return tuple(sorted(set(value))) if key == "keep_float" else value

    @model_validator(mode="after")
    def _named(self) -> Self:
        if len(self.name.splitlines()) > 1 or (self.name and is_nothing(self.name)):
            raise ValueError(f"{self.name!r} cannot be a name.")
        if not self.name:
            object.__setattr__(self, "name", name_of(dict(self)))
        return self


class Accuracy(Schema):
    """Checks that fail a variant. Rates are fractions."""

    max_wer: Fraction | None = Field(default=None, ge=0)
    """The highest WER allowed."""
    max_wer_increase: Fraction = Field(default=0.01, ge=0)
    """The most that WER may exceed the fp32 reference's."""
    max_disagreement: Fraction = Field(default=0.05, ge=0)
    """The highest word error rate against the fp32 reference's transcripts."""
    floor_words: int = Field(default=2, ge=0)
    """This many wrong words never fail a check, however small the sample."""
    budget: Fraction = Field(default=0.005, ge=0)
    """A sweep recommends the fastest variant whose WER is within this of the reference's."""


class Gate(Schema):
    """The regressions that `compare` and `base` tolerate, as fractions."""

    latency: Fraction = Field(default=0.05, ge=0)
    """Relative rise in warm inference time."""
    size: Fraction = Field(default=0.01, ge=0)
    """Relative rise in file size."""
    memory: Fraction = Field(default=0.10, ge=0)
    """Relative rise in peak memory."""
    wer: Fraction = Field(default=0.005, ge=0)
    """Absolute rise in WER."""


class Params(Schema):
    title: str = "Parakeet on ExecuTorch"
    """The report's heading."""
    model: str = "nvidia/parakeet-tdt-0.6b-v3"
    """A hub name (`name@revision` pins one), a folder, or a stand-in: `tiny` for smoke runs, `random` for timing."""
    audio: Audio = "sample"
    """`sample`, a recording, a corpus's folder or manifest, or `librispeech:test-clean`. A list names several sets."""
    audio_split: str | None = None
    """The split to read, such as `test`, from a folder that offers several."""
    reference_column: str | None = None
    """The column or key of a manifest that holds the references, where it has an unusual name."""
    language: Annotated[str, AfterValidator(language_code)] = "en"
    """Of clips that do not state theirs. It selects the text normaliser."""
    limit: int | None = Field(default=None, ge=1)
    """Use this many clips of each set, chosen by `seed`."""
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
    max_seconds: float = Field(default=35.0, ge=1, le=50)
    """The longest audio that an export takes in one call. Longer recordings are windowed."""
    repeats: int = Field(default=10, ge=1, le=10_000)
    """The fewest timed rounds per variant, spread over its processes."""
    processes: int = Field(default=3, ge=1, le=100)
    """The fewest fresh processes per variant, at most `repeats`."""
    sampling_seconds: float = Field(default=300.0, ge=0, le=1_000_000)
    """The most time spent on further rounds and processes, while a `base` gate or the contest is undecided."""
    contest: bool = False
    """Also go on sampling until the fastest variant is known. The bundled real-weight profiles turn it on."""
    warmup: int = Field(default=1, ge=0, le=1000)
    """Untimed calls per timed clip and process, after the first call."""
    timed_clips: int = Field(default=1, ge=1, le=1000)
    """How many clips are repeated: the one nearest 7.2 s, then others spread by length. Every clip runs once."""
    threads: int | None = Field(default=None, ge=1, le=1024)
    """CPU threads per worker. By default, one for each core that it may use."""
    timeout: float = Field(default=600.0, gt=0, le=1_000_000)
    """Seconds that one load or one inference may take."""
    export_timeout: float = Field(default=7200.0, gt=0, le=1_000_000)
    """Seconds that one export may take."""
    cell_timeout: float = Field(default=600.0, gt=0, le=1_000_000)
    """Seconds that one notebook cell may take, outside the stages' own work, which has its own limits."""
    profile: bool = False
    """Add time by operator, and the distance from the device's floors."""
    accuracy: Accuracy = Accuracy()
    """Checks that fail a variant."""
    gate: Gate = Gate()
    """Regression thresholds."""
    notebooks: tuple[Path, ...] = ()
    """Your own notebooks, each run after measuring and added as a section of the report."""

    @field_validator("variants", mode="before")
    @classmethod
    def _expanded(cls, entries: Any) -> tuple[Variant, ...]:
        return tuple(expand_variants(entries, Variant))

    def runtime_of(self, variant: Variant) -> Runtime:
        """The variant's own runtime, else the run's, else what the environment names."""
        if variant.backend == "torch":
            return Runtime()
        runtime = variant.runtime or self.runtime
        if runtime.adb and not (runtime.runner or runtime.helper):
            return runtime.model_copy(update=_environment("PARAKEET_REPORT_", "runner", "helper"))
        if variant.backend == "vulkan" and variant.runtime is None and runtime == Runtime():
            prefix = "PARAKEET_REPORT_VULKAN_"
            named = _environment(prefix, "python", "library") or _environment(prefix, "runner", "helper")
            return runtime.model_copy(update=named)
        return runtime


def _environment(prefix: str, *keys: str) -> dict[str, Path]:
    return {key: absolute(value) for key in keys if (value := os.environ.get(prefix + key.upper()))}
