"""The schema of a run's parameters. Every key has a default."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from reporting.backends.contract.runtime import runtime_from_environment
from reporting.backends.registry import runs_on_executorch
from reporting.config.audio_sets import AudioSets
from reporting.config.choices import REFERENCE, ExecuTorch
from reporting.config.conditions import Conditions
from reporting.config.locations import absolute
from reporting.config.pairing import Pair, paired
from reporting.config.sweep import expand_variants
from reporting.config.variant import Runtime, Variant
from reporting.parakeet.names import weights_named
from reporting.results.parameters import Accuracy, Gate
from reporting.system.schema import Schema, language_code, refusal


class Params(Schema):
    title: str = "Parakeet on ExecuTorch"
    """The report's heading."""
    model: str = "nvidia/parakeet-tdt-0.6b-v3"
    """A hub name (`name@revision` pins one), a folder, `tiny`, `tiny-ctc` or `random` (timing). A list runs each."""
    audio: AudioSets = "sample"
    """`sample`, a recording, a corpus's folder or manifest, or `librispeech:test-clean`. A list names several sets."""
    calibration: AudioSets | None = None
    """Speech for `calibrated` and `budget_mb`. By default the sample, and under `decide_seconds` some of `audio`."""
    audio_split: str | None = None
    """The split to read, such as `test`, from a folder that offers several."""
    reference_column: str | None = None
    """The column or key of a manifest that holds the references, where it has an unusual name."""
    language: Annotated[str, AfterValidator(language_code)] | None = None
    """Of clips that do not state theirs. It selects the text normaliser. By default, their transcripts show it."""
    limit: int | None = Field(default=None, ge=1)
    """Use this many clips of each set, chosen by `seed`."""
    limit_minutes: float | None = Field(default=None, gt=0, le=1_000_000)
    """Use about this much speech from all the sets together, chosen by `seed`. The rest is never decoded."""
    seed: int = 0
    """Chooses the subset of clips, and the noise in their copies."""
    conditions: Conditions = ()
    """Also score harder copies of the clips, such as `[babble, noise:10, noise:0]`: see [conditions](conditions.md)."""
    condition_clips: int | None = Field(default=None, ge=1)
    """Copy only this many clips for each condition and level, chosen by `seed`."""
    noise: AudioSets | None = None
    """Your own recordings without speech, for the conditions `noise` and `no-speech`: a file, a folder or a list."""
    embed_audio: bool = False
    """Put your own recordings into `report.html`. By default it holds only the bundled sample and public downloads."""
    decide_seconds: float | None = Field(default=None, gt=0, le=1_000_000)
    """Transcribe in seeded random order, and stop once the pick is proven or this time is spent."""
    device: Literal["hardware", "software"] = "hardware"
    """What a GPU variant may run on."""
    gpu: str | None = None
    """Selects one of several devices, by index or by part of its name."""
    variants: tuple[Variant, ...] = (Variant(name=REFERENCE), Variant(precision="8da4w"))
    """Names, or mappings of the keys below. A list in a mapping sweeps."""
    executorch: ExecuTorch | None = None
    """A release such as 1.6.0, or a wheel's path, which the tool installs to export and run with. A list sweeps."""
    pair: Pair = Pair()
    """Run each ExecuTorch variant as NAME-base and NAME-head, and gate the second against the first."""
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
    max_size_mb: float | None = Field(default=None, gt=0)
    """An export whose files are larger is never the pick."""
    max_memory_mb: float | None = Field(default=None, gt=0)
    """An export whose peak memory is higher is never the pick."""
    notebooks: tuple[Path, ...] = ()
    """Your own notebooks, each run after measuring and added as a section of the report."""

    @field_validator("variants", mode="before")
    @classmethod
    def _expanded(cls, entries: Any, info: ValidationInfo) -> tuple[Variant, ...]:
        variants = tuple(expand_variants(entries))
        models = filter(None, (variant.model or info.data.get("model") for variant in variants))
        if len(kinds := {weights_named(model): model for model in models}) > 1:
            raise ValueError(
                f"use the models {' and '.join(kinds.values())}, whose figures cannot be compared: "
                "a run's weights are all real, all tiny or all random."
            )
        return variants

    def model_of(self, variant: Variant) -> str:
        return variant.model or self.model

    @model_validator(mode="after")
    def _with_both_sides(self) -> Self:
        """The variants then say it all, so that stored parameters are not paired a second time."""
        if self.pair != Pair():
            object.__setattr__(self, "variants", tuple(paired(self.variants, self.pair, self.runtime)))
            object.__setattr__(self, "pair", Pair())
        return self

    @model_validator(mode="after")
    def _releases_are_used(self) -> Self:
        for variant in self.variants:
            if variant.executorch and not self.takes_executorch(variant):
                unused = f"{variant.name} names its own file or exporter and its own runtime, so `executorch`"
                raise refusal([(("variants",), f"{unused} would neither export nor run it.")])
        return self

    def takes_executorch(self, variant: Variant) -> bool:
        is_named = (variant.program or variant.export_python) and (variant.runtime or self.runtime).is_whole
        return runs_on_executorch(variant.backend) and not is_named

    def executorch_of(self, variant: Variant) -> str | None:
        return variant.executorch or self.executorch

    def runtime_of(self, variant: Variant) -> Runtime:
        """The variant's own runtime, else the run's, else what the environment names."""
        if not runs_on_executorch(variant.backend):
            return Runtime()
        runtime = variant.runtime or self.runtime
        if runtime.adb and not (runtime.runner or runtime.helper):
            return runtime.model_copy(update=_environment("PARAKEET_REPORT_", "runner", "helper"))
        if variant.runtime is None and runtime == Runtime():
            return Runtime(**asdict(runtime_from_environment(variant.backend)))
        return runtime


def _environment(prefix: str, *keys: str) -> dict[str, Path]:
    return {key: absolute(value) for key in keys if (value := os.environ.get(prefix + key.upper()))}
