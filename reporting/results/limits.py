"""The limits that decide a verdict, and which of them the user has asked to have proven."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from reporting.system.schema import Fraction, Schema


class Limits(Schema):
    """Resolved parameters spell out every key, so `prove` records which limits were the user's own."""

    provable: ClassVar[tuple[str, ...]]
    prove: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _note_own_limits(self) -> Self:
        fields = type(self).model_fields
        resolved = self.model_fields_set >= fields.keys() - {"prove"}
        named = {*self.prove, *(() if resolved else self.model_fields_set)}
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
    """The report recommends the fastest export whose WER is proven to be within this of the reference's."""


class Gate(Limits):
    """The regressions that `compare` and `base` tolerate, as fractions."""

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
    """Absolute rise in WER."""
