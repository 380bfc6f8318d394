"""The schema of one entry of `variants`, and of a runtime."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, create_model, field_validator, model_validator

from reporting.backends.contract.options import Option
from reporting.backends.contract.variant import Options
from reporting.backends.registry import backend_named, installed
from reporting.config.choices import (
    ALL_PARTS,
    BACKEND_OPTIONS,
    DEFAULT_BACKEND,
    OWN_OPTIONS,
    PART_SETS,
    DecoderBackend,
    ExecuTorch,
    applies,
    read_bits,
    require_kernels,
    scope_of,
    validate_options,
)
from reporting.config.functions import Function
from reporting.config.naming import name_of, with_named_options
from reporting.parakeet.quantization.widths import Part
from reporting.system.schema import Schema, as_list, is_nothing, refusal, suggest


class Runtime(Schema):
    """What executes a .pte. With nothing set, this environment's own ExecuTorch."""

    python: Path | None = None
    """Another interpreter, whose ExecuTorch runs the program."""
    library: Path | None = None
    """A shared library that registers a backend with the interpreter's ExecuTorch."""
    runner: Path | None = None
    """Upstream's parakeet_runner, for cold inferences."""
    helper: Path | None = None
    """Upstream's parakeet_helper, for warm repeats."""
    adb: str | None = None
    """Run the binaries on the Android device with this serial, or `any` for the only one attached."""

    @property
    def is_whole(self) -> bool:
        """A library alone still needs an ExecuTorch to load it."""
        return any([self.python, self.runner, self.helper, self.adb])

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.python or self.library) and (self.runner or self.helper or self.adb):
            raise ValueError("takes python and library, or upstream's runner, helper and adb, but not both kinds.")
        return self


class _Variant(Schema):
    """The keys that several backends take."""

    name: str = ""
    """Its column in the report. By default BACKEND-PRECISION, then each option that differs from its default."""
    backend: str = DEFAULT_BACKEND
    """Where it runs. `torch` is the eager reference, or with a quantized precision or an edit, a simulation."""
    precision: str = "fp32"
    """`fp16` takes and returns half. `8da4w` is 8-bit dynamic activations with 4-bit weights, `4w` weights alone."""
    model: str | None = None
    """This variant's own model, in place of the run's. It is checked against the fp32 reference of that model."""
    group_size: int = 32
    """4-bit weights that share a scale. XNNPACK and its simulation also take 0, for one scale in each row."""
    quantize: tuple[Part, ...] = ALL_PARTS
    """The parts to quantize, or `all`, or `upstream` for the narrower choice of upstream's script."""
    embedding: Literal["float", "8w", "4w"] = "float"
    """How the decoder's embedding is stored."""
    keep_float: tuple[Annotated[int, Field(ge=0, lt=256)], ...] = ()
    """Encoder layers, counted from 0, that stay unquantized."""
    decoder_backend: DecoderBackend | None = None
    """Decode on this CPU backend, so that the decoder's tiny steps do not wait on the GPU."""
    graph: Literal["tuned", "plain"] = "tuned"
    """`plain` is the untuned encoder, one linear per weight matrix: the baseline for `tuned`."""
    stamp: bool = True
    """Lower one encoder layer and copy it for the others. Off, every layer is lowered: the same model, more slowly."""
    partitioner: dict[str, Any] = Field(default_factory=dict)
    """Options for the backend's partitioner."""
    program: Path | None = None
    """A ready .pte, such as one from upstream's export script, to run in place of an export."""
    export_python: Path | None = None
    """Another interpreter, whose ExecuTorch makes the export."""
    executorch: ExecuTorch | None = None
    """This variant's own ExecuTorch release or wheel, in place of the run's."""
    runtime: Runtime | None = None
    """This variant's own runtime, in place of the run's."""
    bits: Annotated[dict[str, Literal["4", "8", "float"]], BeforeValidator(read_bits)] = Field(default_factory=dict)
    """4, 8 or `float` for a part, layers, or both, such as `{joint: 8, 20-23: 8, 0.attention: float}`."""
    calibrated: bool = False
    """Round the encoder so that the errors cancel on the `calibration` audio. The file's format stays the same."""
    budget_mb: float | None = Field(default=None, ge=0.001, le=100_000)
    """The most that the file may weigh. Spare bytes give 8 bits to the parts most sensitive on `calibration`."""
    rounding: Function | None = None
    """Your own function that turns groups of weights into integers and scales."""
    edit: Function | None = None
    """Your own function that changes the model's modules before they are quantized."""
    experiment: bool = False
    """It is judged and shown, and does not fail the run."""
    base: str | None = None
    """Another variant of this run. This one fails if it regresses against it, by the `gate` thresholds."""
    optional: bool = False
    """Skip it when its device or runtime is missing."""
    if_available: bool = False
    """Leave it out, with a note, where this machine cannot run it. Something besides the reference has to run."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        entry = with_named_options(entry)
        backend = entry.get("backend") if isinstance(entry, Mapping) else None
        backend = str(backend) if type(backend) in (int, float) else backend
        # A ready program may be for any backend that its runtime has registered.
        if isinstance(backend, str) and backend.strip().lower() not in installed() and is_nothing(entry.get("program")):
            known = f"must be one of {', '.join(installed())}, not {backend[:80]!r}.{suggest(backend, installed())}"
            raise refusal([(("backend",), known)])
        return entry

    @field_validator("backend", "precision")
    @classmethod
    def _supported(cls, value: str, info: ValidationInfo) -> str:
        value, backend = value.lower(), info.data.get("backend")
        if not re.fullmatch(r"\w+", value):
            raise ValueError(f"must be one word, not {value[:80]!r}.")
        if backend and value not in (precisions := backend_named(backend).precisions):
            others = [f"{name}: {', '.join(each.precisions)}" for name, each in installed().items() if name != backend]
            raise ValueError(
                f"{backend}-{value[:80]} is not supported.{suggest(value, precisions)} "
                f"Use {', '.join(f'{backend}-{valid}' for valid in precisions)} ({'; '.join(others)})."
            )
        return value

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

    @field_validator("*")
    @classmethod
    def _applies(cls, value: Any, info: ValidationInfo) -> Any:
        key, known = str(info.field_name), info.data
        default = cls.model_fields[key].get_default(call_default_factory=True)
        if key not in BACKEND_OPTIONS or value == default or not {"backend", "precision"} <= known.keys():
            return value
        values = backend_named(known["backend"]).options.get(key, BACKEND_OPTIONS[key]).values
        if values and value not in values:
            raise ValueError(f"must be one of {', '.join(map(str, values))}, not {value}.")
        if not applies(key, known):
            scope = scope_of(key, installed().values())
            raise ValueError(f"does not apply to {known['backend']}-{known['precision']}, only to {scope}.")
        if key == "partitioner":
            return validate_options(known["backend"], value)
        return tuple(sorted(set(value))) if key == "keep_float" else value

    @property
    def options(self) -> Options:
        return Options.read(self.model_dump(mode="json"))

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.calibrated and self.rounding:
            raise ValueError("takes `calibrated` or `rounding`, not both: each decides how the weights are rounded.")
        if self.options.is_simulated and self.options.api != "cpu":
            raise ValueError("is a simulation, and those run on the CPU. Remove `torch_device`.")
        require_kernels(self.bits, self.backend, self.decoder_backend)
        return self

    @model_validator(mode="after")
    def _named(self) -> Self:
        if len(self.name.splitlines()) > 1 or (self.name and is_nothing(self.name)):
            raise ValueError(f"{self.name!r} cannot be a name.")
        if self.if_available:
            object.__setattr__(self, "optional", True)
        if not self.name:
            object.__setattr__(self, "name", name_of(self))
        return self


def _field_of(option: Option) -> Any:
    default = option.values[0]
    kind = Literal[option.values] if isinstance(default, str) else type(default)
    return kind, Field(default=default, description=option.meaning)


if TYPE_CHECKING:
    Variant = _Variant
else:
    Variant = create_model(
        "Variant",
        __base__=_Variant,
        __doc__="One way to export and run the model.",
        **{key: _field_of(option) for key, option in OWN_OPTIONS.items()},
    )
