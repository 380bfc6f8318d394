"""What a variant is, where it ran and how fast: all that can be said of it without looking at another."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from reporting.backends.contract.variant import Options, options_of
from reporting.measure.stats.speed import Speed, corpus_rtfx, first_call_of, speed_of, weights_of
from reporting.results.schema import Machine, Model, Results, VariantResult


class Hardware(NamedTuple):
    """Two variants' times compare only if this is the same."""

    device: str | None
    software: bool
    cpu: str | None
    cores: int


@dataclass(eq=False)
class Identity:
    results: Results = field(repr=False)
    index: int

    @property
    def variant(self) -> VariantResult:
        return self.results.variants[self.index]

    @cached_property
    def options(self) -> Options:
        return options_of(self.variant)

    @property
    def model(self) -> Model | None:
        return self.variant.model or self.results.model

    @property
    def weights(self) -> str:
        return weights_of(self.results)

    @property
    def machine(self) -> Machine | None:
        machines = self.results.machines
        return machines[self.variant.machine] if self.variant.machine < len(machines) else None

    @property
    def hardware(self) -> Hardware:
        device, host = self.variant.device, self.machine
        return Hardware(device.name if device else None, self.software, *(host.cpu, host.cores) if host else (None, 0))

    @property
    def place(self) -> str:
        if self.variant.device:
            return self.variant.device.name
        return self.machine.cpu if self.machine and self.options.api == "cpu" else "No device"

    @property
    def is_eager(self) -> bool:
        return self.options.is_eager

    @property
    def computes_in_fp32(self) -> bool:
        return self.variant.precision == "fp32" and not self.options.force_fp16 and self.options.embedding == "float"

    @property
    def is_fp32(self) -> bool:
        """It is the model as published."""
        return self.computes_in_fp32 and not self.options.edit and not self.variant.simulated

    @property
    def words_are_checked(self) -> bool:
        """Any rounding changes the words of a tiny model, so only its fp32 variants have to agree."""
        return self.weights == "real" or (self.weights == "tiny" and self.is_fp32)

    @property
    def is_experiment(self) -> bool:
        return self.options.experiment

    @property
    def software(self) -> bool:
        return self.variant.device is not None and self.variant.device.kind == "software"

    @cached_property
    def speed(self) -> Speed | None:
        return None if self.variant.simulated else speed_of(self.results, self.variant)

    @property
    def busy(self) -> bool:
        """Other processes spoilt its times."""
        return self.speed is not None and self.speed.busy

    @cached_property
    def first_call(self) -> Speed | None:
        return first_call_of(self.results, self.variant) if self.speed else None

    @cached_property
    def corpus_rtfx(self) -> float | None:
        return corpus_rtfx(self.results, self.variant) if self.speed else None
