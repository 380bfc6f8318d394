"""The sets of clips over which errors are pooled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from reporting.results.schema import Clip

Kind = Literal["all", "language", "set", "condition"]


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
        members: dict[str, list[Clip]] = {}
        for clip in recorded:
            members.setdefault(getattr(clip, kind), []).append(clip)
        groups += [Group(kind, name, _distinct(each)) for name, each in members.items() if len(members) > 1]
    copies: dict[tuple[str, float | None], list[Clip]] = {}
    for clip in (clip for clip in clips if clip.condition):
        copies.setdefault((clip.condition, clip.level), []).append(clip)
    return groups + [Group("condition", name, _distinct(each), level) for (name, level), each in copies.items()]


def _distinct(clips: list[Clip]) -> list[Clip]:
    """The same audio counts once, with a human transcript if any of its listings has one."""
    found: dict[str, Clip] = {}
    for clip in clips:
        if clip.sha256 not in found or found[clip.sha256].reference is None:
            found[clip.sha256] = clip
    return list(found.values())
