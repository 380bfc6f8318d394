"""Lists the sets of an `audio` value, with no decoding: their names, their clips' ids, and the subset to use."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from reporting.config.audio_sets import is_named_set
from reporting.config.locations import absolute
from reporting.config.run import Params
from reporting.corpus import librispeech
from reporting.corpus.discovery import entries_of
from reporting.corpus.entries import MAX_PROBLEMS, Entry, printable
from reporting.corpus.manifest import Reading
from reporting.system.errors import BadInput
from reporting.system.progress import Progress
from reporting.system.schema import suggest

SAMPLE = Path(__file__).parent / "sample" / "clips.jsonl"


@dataclass(frozen=True)
class Listing:
    source: str
    entries: dict[str, Entry]
    """By id, after `limit`."""
    total: int
    layouts: list[str]
    notes: list[str]


def list_sets(sources: dict[str, str], params: Params, progress: Progress) -> dict[str, Listing]:
    reading = Reading(params.audio_split, params.reference_column)
    listings: dict[str, Listing] = {}
    for name, source in sources.items():
        reading.layouts, reading.problems.notes = {}, []
        path = _path_of(source, progress)
        entries = identify(entries_of(path, reading))
        chosen = choose_subset(entries, params.limit, params.seed)
        notes = [printable(note) for note in reading.problems.notes[:MAX_PROBLEMS]]
        listing = Listing(source, chosen, len(entries), list(reading.layouts), notes)
        for other in listings.values():
            if other.total == listing.total and _sounds(other) == _sounds(listing):
                raise BadInput(f"{other.source} and {source} list the same clips, which would count twice. Keep one.")
        listings[name] = listing
    everything = ", ".join(sources.values())
    if reading.reference_column and not reading.found_column and sources:
        known = f" The columns are {', '.join(reading.columns)}." if reading.columns else ""
        hint = suggest(reading.reference_column, reading.columns)
        raise BadInput(printable(f"reference_column: {everything} has no {reading.reference_column!r}.{hint}{known}"))
    if reading.split and not reading.found_split and sources:
        raise BadInput(f"audio_split: {everything} has no split named {reading.split}. Remove the key to read it all.")
    return listings


def _sounds(listing: Listing) -> set[object]:
    return {(entry.path, entry.excerpt, entry.channel, entry.embedded) for entry in listing.entries.values()}


def _path_of(source: str, progress: Progress) -> Path:
    if source.startswith(librispeech.PREFIX):
        return librispeech.fetch_set(librispeech.set_name(source), progress)
    return SAMPLE if source == "sample" else absolute(source)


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


def identify(entries: list[Entry]) -> dict[str, Entry]:
    """By id: the corpus's own, else the file's stem or, where files share one, the path from their common folder."""
    stems = [entry.name or entry.path.stem for entry in entries]
    counts = Counter(stems)
    namesakes: dict[str, set[Path]] = {}
    for stem, entry in zip(stems, entries, strict=True):
        if counts[stem] > 1 and not entry.name:
            namesakes.setdefault(stem, set()).add(entry.path)
    roots = {stem: os.path.commonpath(paths) for stem, paths in namesakes.items() if len(paths) > 1}
    identified: dict[str, Entry] = {}
    uses: Counter[str] = Counter()
    for stem, entry in zip(stems, entries, strict=True):
        name = entry.path.relative_to(roots[stem]).as_posix() if stem in roots and not entry.name else stem
        if entry.excerpt and entry.excerpt.start and not entry.name:
            name += f"@{entry.excerpt.start:.10g}{'' if entry.excerpt.in_samples else 's'}"
        unique = name = printable(name)
        while unique in identified:
            uses[name] += 1
            unique = f"{name}#{uses[name] + 1}"
        identified[unique] = entry
    return identified


def choose_subset(entries: dict[str, Entry], limit: int | None, seed: int) -> dict[str, Entry]:
    """Ranked by a hash, so the choice is the same in any order, on any machine, and a larger limit only adds."""
    if limit is None:
        return entries
    chosen = set(sorted(entries, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())[:limit])
    return {name: entry for name, entry in entries.items() if name in chosen}
