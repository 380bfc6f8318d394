"""The key `conditions`: the harder copies of the clips that a run can make, and the levels that each takes."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, model_validator

from reporting.system.schema import Schema, as_list, refusal, suggest

MAX_LEVELS = 10


class Scale(NamedTuple):
    """What a condition's level measures."""

    unit: str
    default: float
    easiest: float
    hardest: float


SCALES: dict[str, Scale | None] = {
    "noise": Scale("dB signal-to-noise ratio", 5, 60, -20),
    "babble": Scale("dB signal-to-noise ratio", 5, 60, -20),
    "reverb": Scale("s of reverberation (RT60)", 0.6, 0.05, 5),
    "telephone": None,
    "quiet": Scale("dB quieter", 40, 1, 80),
    "pause": Scale("s of silence on each side", 3, 0.1, 60),
    "short": Scale("s long", 1.5, 10, 0.3),
    "no-speech": None,
}


class Condition(Schema):
    name: str
    levels: tuple[float, ...] = ()
    """From easiest to hardest. Empty for a condition that has no level."""

    @model_validator(mode="after")
    def _within_scale(self) -> Self:
        if (scale := SCALES[self.name]) is None:
            if self.levels:
                raise ValueError(f"{self.name} takes no level.")
            return self
        low, high = sorted((scale.easiest, scale.hardest))
        levels = sorted(set(self.levels or [float(scale.default)]), key=lambda level: abs(level - scale.easiest))
        if len(levels) > MAX_LEVELS or not all(low <= level <= high for level in levels):
            raise ValueError(f"{self.name} takes up to {MAX_LEVELS} levels from {low:g} to {high:g} {scale.unit}.")
        object.__setattr__(self, "levels", tuple(levels))
        return self


def _written(value: Any) -> Iterator[tuple[str, Any]]:
    """Names with their levels, from `noise`, `noise:10`, `{noise: [10, 0]}` or a stored Condition."""
    for entry in as_list(value):
        entry = dict(entry) if isinstance(entry, Condition) else entry
        if not isinstance(entry, Mapping):
            name, _, level = str(entry).partition(":")
            yield name, level
        elif "name" in entry and entry.keys() <= Condition.model_fields.keys():
            yield str(entry["name"]), entry.get("levels")
        else:
            yield from ((str(name), levels) for name, levels in entry.items())


def _by_name(value: Any) -> list[dict[str, Any]]:
    levels: dict[str, list[Any]] = {}
    for written, given in _written(value):
        name = re.sub(r"[\s_]+", "-", written.strip().lower())
        if name not in SCALES:
            known = f"The conditions are {', '.join(SCALES)}. Each level is written as in noise:10,noise:0."
            raise refusal([((), f"{written[:80]!r} is not a condition.{suggest(name, SCALES)} {known}")])
        scale = SCALES[name]
        levels.setdefault(name, []).extend(as_list(given) or ([scale.default] if scale else []))
    return [{"name": name, "levels": given} for name, given in levels.items()]


Conditions = Annotated[tuple[Condition, ...], BeforeValidator(_by_name)]
