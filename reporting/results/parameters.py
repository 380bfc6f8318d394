"""The limits that decide a verdict, and a typed reading of the parameters that results store."""

from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, Field, model_validator

from reporting.system.schema import Fraction, Schema


class Limits(Schema):
    """Resolved parameters spell out every key, so `prove` records which limits were the user's own."""

    provable: ClassVar[tuple[str, ...]]
    prove: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _note_own_limits(self) -> Self:
        fields = type(self).model_fields
        named = self.prove if "prove" in self.model_fields_set else self.model_fields_set
        limits = {key: limit for key in self.provable if (limit := getattr(self, key)) is not None}
        own = [key for key, limit in limits.items() if key in named or limit != fields[key].default]
        object.__setattr__(self, "prove", tuple(own))
        return self


class Accuracy(Limits):
    """Rates are fractions."""

    provable = ("max_wer", "max_wer_increase", "max_disagreement")

    prove: tuple[Literal["max_wer", "max_wer_increase", "max_disagreement"], ...] = ()
    """The limits that are judged by their interval, in each language and set. A limit that you set joins this list."""
    max_wer: Fraction | None = Field(default=None, ge=0)
    """The highest WER allowed."""
    max_wer_increase: Fraction = Field(default=0.01, ge=0)
    """The most that WER may exceed the fp32 reference's."""
    max_disagreement: Fraction = Field(default=0.05, ge=0)
    """The highest word error rate against the fp32 reference's transcripts."""
    floor_words: int = Field(default=2, ge=0)
    """This many wrong words never fail a limit that is left at its default."""
    budget: Fraction = Field(default=0.005, ge=0)
    """The pick is the fastest export whose WER is proven to be within this of the reference's."""


class Gate(Limits):
    """The regressions that `compare` and `base` tolerate. Shares and relative rises are fractions."""

    provable = ("wer",)

    prove: tuple[Literal["wer"], ...] = ()
    """As in `accuracy`: if you set `wer`, it joins this list and is judged by its interval."""
    latency: Fraction = Field(default=0.05, ge=0)
    """Relative rise in warm inference time. Variants that lie within it of each other tie."""
    size: Fraction = Field(default=0.01, ge=0)
    """Relative rise in file size."""
    memory: Fraction = Field(default=0.10, ge=0)
    """Relative rise in peak memory."""
    wer: Fraction = Field(default=0.005, ge=0)
    """Absolute rise in WER, and in disagreement with the reference."""
    lost_speech: Fraction = Field(default=0.01, ge=0)
    """Absolute rise in the share of speech that got no words."""
    invented_words: int = Field(default=2, ge=0)
    """Rise in the number of words written where no one speaks."""
    punctuation: Fraction = Field(default=0.02, ge=0)
    """Absolute rise in the share of words whose punctuation or case is not the reference's."""
    word_times: float = Field(default=0.04, ge=0)
    """Rise in the mean distance of word times from the reference's, in seconds."""
    cold_start: Fraction | None = Field(default=None, ge=0)
    """Relative rise in the time to the first transcript. It is timed once, so it is gated only if you set this."""


class Settings(BaseModel):
    """Unlike a run's own schema, it accepts a backend that is not installed and a file that is gone."""

    model: str = ""
    audio: str | tuple[str, ...] = ""
    limit: int | None = None
    limit_minutes: float | None = None
    embed_audio: bool = False
    variants: tuple[dict[str, Any], ...] = ()
    sampling_seconds: float = 0
    threads: int | None = None
    max_seconds: float | None = None
    decide_seconds: float | None = None
    accuracy: Accuracy = Accuracy()
    gate: Gate = Gate()
    max_size_mb: float | None = None
    max_memory_mb: float | None = None
