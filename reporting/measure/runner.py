"""The interface between the scheduler and whatever executes a variant."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from reporting.measure.plan import Window
from reporting.results.schema import DecodingStep, Device, Divergence, Simulation, TimedWord
from reporting.system.errors import ReportError


class Fault(ReportError):
    """Fails one variant. `missing` marks a device or runtime that turned out not to be there."""

    def __init__(self, message: str, log_tail: str | None = None, *, missing: bool = False) -> None:
        super().__init__(message)
        self.log_tail, self.missing = log_tail, missing


@dataclass(kw_only=True)
class Call:
    """One inference. `text` and `decode_s` are None when nothing was decoded."""

    text: str | None = None
    words: list[TimedWord] | None = None
    """The words of `text`, timed from the start of the window. None from a runner that gives no times."""
    frames: int
    tokens: int = 0
    finite: bool = True
    preprocess_s: float
    encoder_s: float
    decode_s: float | None = None
    runtime_s: float | None = None


@dataclass(kw_only=True)
class Identity:
    device: Device
    runtime: dict[str, str]
    load_s: float
    cold_start_s: float | None = None
    """Where the runner knows it better than the scheduler's clock does."""
    outputs_checked: bool = True
    """The runner sees the model's tensors, so `Call.finite` means something."""
    simulation: Simulation | None = None


@dataclass(kw_only=True)
class Trace:
    etdump: str | None = None
    ceilings: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Runner(ABC):
    """One fresh process that holds one variant. Any method but `close` and `kill` may raise Fault."""

    cold = False
    """Every call is the first of a new process, so there are no warm timings."""

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def infer(self, window: Window) -> Call: ...

    @abstractmethod
    def identify(self) -> Identity:
        """After the first inference: proves the device."""

    @property
    def pid(self) -> int | None:
        """On this machine."""
        return None

    def ready(self) -> None:
        """Returns once start-up no longer uses the CPU."""
        return

    def rest(self) -> bool:
        """Returns once another variant can be timed undisturbed, and says whether heat has throttled the device."""
        return False

    def record_path(self) -> str | None:
        """Of the last inference: the steps that it took, with their probabilities."""
        return None

    def decoding_steps(self) -> list[DecodingStep]:
        """Of the last inference, if it was a transducer's."""
        return []

    def divergence_from(self, path: str) -> Divergence | None:
        """Of the last inference. None from a runner that has no probabilities."""
        return None

    def peak_memory(self) -> int | None:
        return None

    def trace(self, window: Window, etdump: Path) -> Trace:
        """The last call before `close`."""
        return Trace(notes=["This runner has no event tracer."])

    def close(self) -> list[str]:
        """Ends the process, and returns its warnings."""
        return []

    def kill(self) -> None:
        return
