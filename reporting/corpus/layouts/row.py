"""What every layout's reader yields. `corpus.manifest` gives the columns their meaning, the same for all."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reporting.corpus.entries import Embedded


@dataclass(slots=True)
class Row:
    origin: str
    """The file and line, as a prefix for messages."""
    fields: dict[str, Any]
    name: str = ""
    """The corpus's own id for the clip, where its file's name does not serve."""
    channel: int | None = None
    embedded: Embedded | None = None
    of_namesake: bool = False
    """It is about the recording that its file is named after."""
    is_caption: bool = False


Rows = Iterator[Row]


def flattened(fields: dict[str, Any]) -> dict[str, Any]:
    """`{"audio": {"path": …}}` has the column `audio.path`."""
    flat = {}
    for key, value in fields.items():
        if isinstance(value, dict):
            flat.update({f"{key}.{inner}": item for inner, item in value.items()})
        else:
            flat[key] = value
    return flat
