"""The value of a key that names audio: one set as text, or several as a list."""

from pathlib import PurePath
from typing import Annotated, Any

from pydantic import BeforeValidator

from reporting.system.schema import is_nothing, printable_text

AUDIO_KEYS = ("audio", "calibration", "noise")
MAX_SETS = 100


def is_named_set(text: str) -> bool:
    """A set that the product supplies, as opposed to a path."""
    return text.lower() == "sample" or text.lower().startswith("librispeech:")


def sets_of(audio: str | tuple[str, ...]) -> tuple[str, ...]:
    return (audio,) if isinstance(audio, str) else audio


def _one_or_several(value: Any) -> str | tuple[str, ...]:
    entries = value if isinstance(value, list | tuple) else [value]
    if not entries or not all(isinstance(entry, str | PurePath) and not is_nothing(entry) for entry in entries):
        raise ValueError("must be a file, a folder or the name of a set, or a list of them.")
    if len(entries) > MAX_SETS:
        raise ValueError(f"lists more than the limit of {MAX_SETS} sets.")
    sets = tuple(printable_text(str(entry)) for entry in entries)
    return sets[0] if len(sets) == 1 else sets


AudioSets = Annotated[str | tuple[str, ...], BeforeValidator(_one_or_several)]
