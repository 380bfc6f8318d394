"""A corpus as listed, before any decoding: a manifest's rows, the entries made of them, and what is wrong with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from reporting.system.errors import BadInput

MAX_CLIPS = 2_000_000
MAX_PROBLEMS = 20


class Embedded(NamedTuple):
    """Where a Parquet file holds a recording."""

    column: str
    row: int


class Excerpt(NamedTuple):
    """A part of a recording, as its manifest gives it. With no end, it runs to the recording's."""

    start: float
    end: float | None
    in_samples: bool = False
    """At the recording's own rate, and not in seconds."""
    may_be_cut: bool = False
    """Some corpora publish each excerpt as a file, and keep the times that it had in the long recording."""
    may_linger: bool = False
    """A caption may stay on the screen after the sound has ended."""


@dataclass(slots=True)
class Row:
    """What every layout's reader yields. `corpus.manifest` gives the columns their meaning, the same for all."""

    origin: str
    """The file and line, as a prefix for messages."""
    fields: dict[str, Any]
    name: str = ""
    """The corpus's own id for the clip, where its file's name does not serve."""
    channel: int | None = None
    embedded: Embedded | None = None
    of_named_recording: bool = False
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


class ListedClip(NamedTuple):
    """A clip that is yet to be decoded."""

    path: Path
    reference: str | None = None
    language: str | None = None
    excerpt: Excerpt | None = None
    channel: int | None = None
    """Counted from 0, where each speaker has their own."""
    embedded: Embedded | None = None
    stated_seconds: float | None = None
    name: str = ""
    """The corpus's own id for it."""
    split: str = ""
    origin: str = ""
    """The manifest and line that listed it, as a prefix for messages."""


class Problems(list[str]):
    """Gathers faults so that they are reported together, and stops early when there are many."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        """What is no fault, but may not be what the user meant."""

    def add(self, problem: str) -> None:
        self.append(problem)
        if len(self) >= MAX_PROBLEMS:
            self.append(f"Stopped after {MAX_PROBLEMS} problems.")
            self.refuse()

    @contextmanager
    def at(self, origin: str) -> Iterator[None]:
        """What the block refuses becomes one problem, under the file and line that caused it."""
        try:
            yield
        except (ValueError, BadInput) as error:
            self.add(f"{origin}{error}")

    def refuse(self) -> None:
        if self:
            raise BadInput(encodable("\n".join(self)))


def encodable(text: str) -> str:
    """File names and JSON can hold lone surrogates, which no report could store."""
    return text.encode(errors="replace").decode()


def as_reference(text: str) -> str | None:
    """Blank text is no reference: manifests use it as a placeholder."""
    return encodable(" ".join(text.split())) or None
