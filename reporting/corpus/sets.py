"""Where each entry of an audio list lies, and the short name that a report gives it."""

import os.path
from collections.abc import Sequence
from pathlib import PurePath

from reporting.config.audio_sets import is_named_set
from reporting.system.errors import BadInput


def name_sets(sources: Sequence[str]) -> dict[str, str]:
    """Sources by name: the stem, with as many of the folders above it as tell it from the others."""
    seen: dict[str, str] = {}
    for source in sources:
        real = source if is_named_set(source) else os.path.realpath(source)
        if real in seen:
            raise BadInput(f"{seen[real]} is listed twice, so its clips would count twice. List each set once.")
        seen[real] = source
    options = {source: _names_for(source) for source in sources}
    named = {}
    for source, names in options.items():
        taken = {name for other in sources if other != source for name in options[other]}
        named[next((name for name in names if name not in taken), source)] = source
    return named


def _names_for(source: str) -> list[str]:
    if is_named_set(source):
        return [source.rpartition(":")[2]]
    path = PurePath(source)
    stem = path.name if os.path.isdir(source) else PurePath(path.name.removesuffix(".gz")).stem  # noqa: PTH112
    folders = path.parts[1:-1]
    above = ["/".join((*folders[-depth:], stem)) for depth in range(1, len(folders) + 1)]
    return [stem, *above, path.name]
