"""What a backend's builder says of the files that it wrote."""

from dataclasses import dataclass, field

from reporting.results.schema import Method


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
