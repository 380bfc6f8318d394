"""Everything about a variant that changes its program. It crosses to the exporting process as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from reporting.results import SAMPLE_RATE

PROGRAM = "model.pte"
DATA_SUFFIX = ".ptd"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    backend: str
    precision: str = "fp32"
    force_fp16: bool = False
    group_size: int = 32
    quantize: Sequence[str] = ()
    embedding: str = "float"
    keep_float: Sequence[int] = ()
    decoder_backend: str | None = None
    graph: str = "tuned"
    split: int = 1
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
    def is_stamped(self) -> bool:
        """CUDA compiles the whole graph to one library, which has no layers left to copy."""
        return self.stamp and self.backend != "cuda"

    def backend_of(self, method: str) -> str:
        """The preprocessor's FFT has no GPU kernel, so it stays on the CPU, as it does upstream."""
        if method == "preprocessor":
            return "xnnpack" if "xnnpack" in (self.backend, self.decoder_backend) else "portable"
        if method in ("decoder_step", "joint"):
            return self.decoder_backend or self.backend
        return self.backend
