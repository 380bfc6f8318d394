"""The sets of clips over which errors are pooled."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal, TypeVar

from reporting.results.schema import Clip

Kind = Literal["all", "language", "set", "condition"]
T = TypeVar("T")


@dataclass(frozen=True)
class Group:
    kind: Kind
    name: str
    clips: Sequence[Clip] = field(repr=False)
    level: float | None = None
    """Of a condition."""


def groups_of(clips: Sequence[Clip]) -> list[Group]:
    """All speech as it was recorded, each language and set if there are several, then each condition and level.

    A copy of a clip is no new evidence, so it counts only in its own condition.
    """
    recorded = [clip for clip in clips if not clip.condition]
    groups = [Group("all", "all", _distinct(recorded))]
    for kind in ("language", "set"):
        if len(parts := split_by(recorded, attrgetter(kind))) > 1:
            groups += [Group(kind, getattr(part[0], kind), _distinct(part)) for part in parts]
    copies = split_by((clip for clip in clips if clip.condition), attrgetter("condition", "level"))
    return groups + [Group("condition", part[0].condition, _distinct(part), part[0].level) for part in copies]


def split_by(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """In the order in which each key first appears."""
    parts: dict[Hashable, list[T]] = {}
    for item in items:
        parts.setdefault(key(item), []).append(item)
    return list(parts.values())


def _distinct(clips: list[Clip]) -> list[Clip]:
    """The same audio counts once, with a human transcript if any of its listings has one."""
    found: dict[str, Clip] = {}
    for clip in clips:
        if clip.sha256 not in found or found[clip.sha256].reference is None:
            found[clip.sha256] = clip
    return list(found.values())
