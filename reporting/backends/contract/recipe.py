"""What a backend's builder is given, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from reporting.backends.registry import delegate_named, runs_on_executorch
from reporting.results.schema import SAMPLE_RATE, Method

LAYER_GRAPH = "layer-graph.json"
"""Beside an export: one layer's operators, before and after lowering."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Everything about a variant that changes its program. It crosses to the exporting process as JSON."""

    backend: str
    precision: str = "fp32"
    force_fp16: bool = False
    group_size: int = 32
    quantize: Sequence[str] = ()
    embedding: str = "float"
    keep_float: Sequence[int] = ()
    bits: Mapping[str, str] = field(default_factory=dict)
    calibrated: bool = False
    budget_mb: float | None = None
    calibration: str | None = None
    """The cache's folder with the audio that `calibrated` and `budget_mb` use. Its name is a hash of that audio."""
    rounding: Mapping[str, str] | None = None
    edit: Mapping[str, str] | None = None
    """The name and the source of a user's function, as `rounding` is."""
    decoder_backend: str | None = None
    graph: str = "tuned"
    split: int = 1
    tune_for: str = "phone"
    stamp: bool = True
    partitioner: Mapping[str, Any] = field(default_factory=dict)
    max_seconds: float = 35
    layerwise: bool = False
    """For diagnosis: each encoder layer as a method of its own."""

    @classmethod
    def of(cls, options: Mapping[str, Any], max_seconds: float) -> Self:
        """From a variant's resolved parameters."""
        shared = {key.name: options[key.name] for key in fields(cls) if key.name in options}
        return cls(**shared, max_seconds=float(max_seconds))

    @property
    def max_samples(self) -> int:
        return int(self.max_seconds * SAMPLE_RATE)

    @property
    def weight_bits(self) -> int | None:
        return {"4w": 4, "8w": 8}.get(self.precision[-2:])

    @property
    def embedding_bits(self) -> int | None:
        return {"4w": 4, "8w": 8}.get(self.embedding)

    @property
    def is_half(self) -> bool:
        return self.precision == "fp16" or self.force_fp16

    @property
    def rounds_activations(self) -> bool:
        return self.precision.startswith("8da")

    @property
    def needs_audio(self) -> bool:
        return self.calibrated or self.budget_mb is not None

    @property
    def is_tuned(self) -> bool:
        return self.graph == "tuned"

    @property
    def is_stamped(self) -> bool:
        return self.stamp and runs_on_executorch(self.backend) and delegate_named(self.backend).stamps

    def backend_of(self, method: str) -> str:
        if not runs_on_executorch(self.backend):
            return self.backend
        return delegate_named(self.backend).place(method, self.decoder_backend)

    @property
    def backends(self) -> tuple[str, ...]:
        """All that take part in the export, the variant's own first."""
        return tuple(dict.fromkeys(filter(None, [self.backend, self.decoder_backend, self.backend_of("preprocessor")])))


@dataclass
class Built:
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Quantized and total weights, by piece of the model."""
    notes: list[str] = field(default_factory=list)
    methods: list[Method] = field(default_factory=list)

    @property
    def quantized_share(self) -> float | None:
        if not self.counts:
            return None
        return sum(quantized for quantized, _ in self.counts.values()) / sum(total for _, total in self.counts.values())
