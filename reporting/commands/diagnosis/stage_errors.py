"""How far one stage of the model is from PyTorch."""

from dataclasses import dataclass


@dataclass(kw_only=True)
class Stage:
    """Errors are relative L2 distances; for the joint, the share of choices that differ."""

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
