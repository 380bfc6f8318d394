"""What a diagnosis found, and how it is shown."""

import html
import json
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from reporting.results.schema import Device

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

HALF_MAX = 65504.0
# The share of a stage's choices that may differ, since near-ties fall either way.
_CHOICE_TOLERANCE = 0.2


@dataclass(kw_only=True)
class Stage:
    """Errors are relative L2 distances; for a stage that chooses tokens, the share of choices that differ."""

    name: str
    error: float
    """The backend against fp32, accumulated from the audio on."""
    simulated_error: float
    """PyTorch with the same quantization against fp32, likewise."""
    departure: float
    """The backend against PyTorch with the same quantization, both given the same input: this stage's own fault."""
    peak: float
    """The largest magnitude that enters or leaves any of the stage's modules, in fp32."""
    finite: bool
    sensitivity: float | None = None
    """The error at the encoder's output when this layer alone is quantized."""
    kind: Literal["encoder", "decoding", "choice"] = "encoder"


@dataclass(kw_only=True)
class Findings:
    variant: str
    backend: str
    precision: str
    clip: str
    weights: str
    device: Device
    tolerance: float
    stages: list[Stage]
    options: dict[str, Any] = field(default_factory=dict)
    """The variant's options that differ from their defaults."""

    def tolerance_of(self, stage: Stage) -> float:
        return _CHOICE_TOLERANCE if stage.kind == "choice" else self.tolerance

    @property
    def departures(self) -> list[Stage]:
        """The stages in which the backend does something other than PyTorch would."""
        return [stage for stage in self.stages if not stage.departure <= self.tolerance_of(stage)]

    @property
    def first_departure(self) -> str | None:
        return next((stage.name for stage in self.departures), None)

    @property
    def overflows(self) -> list[str]:
        """Stages whose values do not fit in fp16."""
        return [stage.name for stage in self.stages if stage.peak > HALF_MAX]

    def sensitive_layers(self, count: int | None = None) -> list[int]:
        """The most sensitive to quantization first, as `keep_float` takes them."""
        ranked = sorted((s for s in self.stages if s.sensitivity is not None), key=lambda s: -(s.sensitivity or 0))
        return [int(stage.name.split()[1]) for stage in ranked[:count]]

    def suggested_variant(self, count: int = 3) -> dict[str, Any]:
        """An entry for `variants`: this one, with its most sensitive layers in float as well."""
        layers = sorted({*self.options.get("keep_float", ()), *self.sensitive_layers(count)})
        options = {"backend": self.backend, "precision": self.precision, **self.options}
        return options | ({"keep_float": layers} if layers else {})

    def caption(self) -> str:
        renderer = ", software renderer" if self.device.kind == "software" else ""
        weights = "" if self.weights == "real" else f", {self.weights} weights"
        return f"{self.variant} on {self.device.name}{renderer}{weights}"

    def summary(self) -> list[str]:
        lines = [f"{self.caption()}, clip {self.clip}."]
        if names := ", ".join(stage.name for stage in self.departures):
            lines.append(f"The backend departs from PyTorch with the same quantization in {names}.")
        else:
            lines.append(f"Each stage matches PyTorch with the same quantization, within {self.tolerance:.1%}.")
        if broken := next((stage.name for stage in self.stages if not stage.finite), None):
            lines.append(f"The backend's output is first non-finite in {broken}.")
        largest = max(self.stages, key=lambda stage: stage.peak)
        if self.overflows:
            lines.append(f"fp16 overflows in {', '.join(self.overflows)}: values reach {largest.peak:,.0f}.")
        else:
            lines.append(
                f"Values fit in fp16: the largest is {largest.peak:,.0f} of {HALF_MAX:,.0f}, in {largest.name}."
            )
        if layers := self.sensitive_layers(3):
            lines.append(f"The layers most sensitive to quantization are {layers}.")
            lines.append(f"To keep them in float, add this to `variants`: {json.dumps(self.suggested_variant(3))}")
        return lines

    def _rows(self) -> list[list[str]]:
        rows = [["Stage", "Error", "Simulated", "Departure", "Tolerance", "Sensitivity", "Peak", ""]]
        for stage in self.stages:
            shares = (stage.error, stage.simulated_error, stage.departure, self.tolerance_of(stage), stage.sensitivity)
            figures = ["" if share is None else f"{share:.2%}" for share in shares]
            rows.append([stage.name, *figures, f"{stage.peak:,.0f}", "departs" if stage in self.departures else ""])
        return rows

    def table(self) -> str:
        """For a terminal."""
        lines = (name.ljust(13) + "".join(cell.rjust(12) for cell in cells) for name, *cells in self._rows())
        return "\n".join(map(str.rstrip, lines))

    def to_dataframe(self) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(map(asdict, self.stages)).set_index("name")

    def plot(self) -> "Figure":
        from reporting.commands.diagnosis.plot import plot_stages

        return plot_stages(self)

    def _repr_html_(self) -> str:
        heads, *rows = self._rows()
        table = "".join(f"<th>{head}</th>" for head in heads)
        table += "".join(f"</tr><tr><td>{'</td><td>'.join(row)}</td>" for row in rows)
        return "".join(f"<p>{html.escape(line)}</p>" for line in self.summary()) + f"<table><tr>{table}</tr></table>"
