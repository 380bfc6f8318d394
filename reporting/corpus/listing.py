"""Lists the sets of an `audio` value, with no decoding: their names, their clips' ids, and the subset to use."""

import gc
import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePath
from statistics import fmean

from reporting.config.audio_sets import is_named_set
from reporting.config.locations import absolute
from reporting.config.run import Params
from reporting.corpus import librispeech
from reporting.corpus.columns import plain
from reporting.corpus.discovery import entries_of
from reporting.corpus.entries import MAX_PROBLEMS, ListedClip, encodable
from reporting.corpus.manifest import Reading
from reporting.system.errors import BadInput
from reporting.system.progress import Progress
from reporting.system.schema import suggest

SAMPLE = Path(__file__).parent / "sample" / "clips.jsonl"
# Consecutive excerpts of one recording are taken together, since all of it has to be decoded for any of them.
_EXCERPTS_TOGETHER = 40
_ASSUMED_SECONDS = 10


@dataclass(frozen=True)
class Listing:
    source: str
    entries: dict[str, ListedClip]
    """By id, after `limit` and `limit_minutes`."""
    total: int
    layouts: list[str]
    notes: list[str]

    def summary(self) -> str:
        entries = list(self.entries.values())
        lengths = [entry.stated_seconds for entry in entries]
        # The bundled sample is known to be sound, and opening it would import the decoder.
        if self.source != "sample":
            from reporting.corpus.decode import lengths_of

            lengths = lengths_of(entries)
        time = "of unknown length"
        if known := list(filter(None, lengths)):
            seconds = fmean(known) * len(entries)
            time = f"{seconds / 3600:,.2f} hours" + (f" ({seconds:.1f} s)" if seconds < 360 else "")
            if len(known) < len(entries):
                time = f"about {time}, going by {len(known):,} of them"
        chosen = f" of {self.total:,}" if self.total > len(entries) else ""
        layout = f" ({', '.join(self.layouts)})" if self.layouts else ""
        clips = f"{len(entries):,}{chosen} {'clip' if self.total == 1 else 'clips'}"
        references = sum(entry.reference is not None for entry in entries)
        return encodable(f"{self.source}{layout}: {clips}, {time}, {references:,} with a reference.")


def list_sets(sources: dict[str, str], params: Params, progress: Progress) -> dict[str, Listing]:
    reading = Reading(params.audio_split, params.reference_column)
    listings: dict[str, Listing] = {}
    for name, source in sources.items():
        reading.layouts, reading.problems.notes = {}, []
        path = _path_of(source, progress)
        with _without_collection():
            listed = entries_of(path, reading)
            entries = _identify(_each_once(listed))
        notes = [encodable(note) for note in reading.problems.notes[:MAX_PROBLEMS]]
        if repeats := len(listed) - len(entries):
            notes.append(encodable(f"{source}: {repeats:,} of its rows list a clip again. Each clip counts once."))
        chosen = _first_clips(entries, params.limit, params.seed)
        listings[name] = Listing(source, chosen, len(entries), list(reading.layouts), notes)
    everything = ", ".join(sources.values())
    if reading.reference_column and not reading.found_column and sources:
        known = f" The columns are {', '.join(reading.columns)}." if reading.columns else ""
        hint = suggest(reading.reference_column, reading.columns)
        raise BadInput(encodable(f"reference_column: {everything} has no {reading.reference_column!r}.{hint}{known}"))
    if reading.split and not reading.found_split and sources:
        raise BadInput(f"audio_split: {everything} has no split named {reading.split}. Remove the key to read it all.")
    return _first_minutes(listings, params.limit_minutes, params.seed) if params.limit_minutes else listings


def seeded_rank(seed: int, name: str) -> bytes:
    """A random order that is the same on any machine, however the clips are listed and whichever others there are."""
    return hashlib.sha256(f"{seed}:{name}".encode()).digest()


@contextmanager
def _without_collection() -> Iterator[None]:
    """Entries form no cycles, and the garbage collector would go over all of them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _path_of(source: str, progress: Progress) -> Path:
    if source.startswith(librispeech.PREFIX):
        return librispeech.fetch_set(source, progress)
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


def _identify(entries: list[ListedClip]) -> dict[str, ListedClip]:
    """By id: the corpus's own, else the file's stem or, where files share one, the path from their common folder."""
    stems = [entry.name or entry.path.stem for entry in entries]
    counts = Counter(stems)
    namesakes: dict[str, set[Path]] = {}
    for stem, entry in zip(stems, entries, strict=True):
        if counts[stem] > 1 and not entry.name:
            namesakes.setdefault(stem, set()).add(entry.path)
    roots = {stem: os.path.commonpath(paths) for stem, paths in namesakes.items() if len(paths) > 1}
    identified: dict[str, ListedClip] = {}
    uses: Counter[str] = Counter()
    for stem, entry in zip(stems, entries, strict=True):
        name = entry.path.relative_to(roots[stem]).as_posix() if stem in roots and not entry.name else stem
        if entry.excerpt and entry.excerpt.start and not entry.name:
            name += f"@{entry.excerpt.start:.10g}{'' if entry.excerpt.in_samples else 's'}"
        unique = name = unicodedata.normalize("NFC", encodable(name))
        while unique in identified:
            uses[name] += 1
            unique = f"{name}#{uses[name] + 1}"
        identified[unique] = entry
    return identified


def _each_once(entries: list[ListedClip]) -> list[ListedClip]:
    """The first row for each clip, or its first with a reference."""
    kept: dict[object, ListedClip] = {}
    for entry in entries:
        sound = entry.path, entry.excerpt, entry.channel, entry.embedded
        first = kept.setdefault(sound, entry)
        if first is entry or not entry.reference:
            continue
        if not first.reference:
            kept[sound] = entry
        elif plain(first.reference) != plain(entry.reference):
            problem = f"{entry.origin}{entry.path.name} is listed again, and not as {first.reference[:60]!r}."
            raise BadInput(encodable(f"{problem} Keep one row or, for excerpts, give each its `start` and `end`."))
    return list(kept.values())


def _first_clips(entries: dict[str, ListedClip], limit: int | None, seed: int) -> dict[str, ListedClip]:
    if limit is None:
        return entries
    chosen = set(sorted(entries, key=partial(seeded_rank, seed))[:limit])
    return {name: entry for name, entry in entries.items() if name in chosen}


def _first_minutes(listings: dict[str, Listing], minutes: float, seed: int) -> dict[str, Listing]:
    """The sets share the time equally, and what a small one leaves goes to the others. Each keeps a clip."""
    turns = sorted((*turn, name) for name, listing in listings.items() for turn in _timeline(listing.entries, seed))
    chosen, left = set(), minutes * 60
    for start, seconds, clip, name in turns:
        if left <= 0 and start:
            break
        chosen.add((name, clip))
        left -= seconds
    return {
        name: replace(each, entries={clip: entry for clip, entry in each.entries.items() if (name, clip) in chosen})
        for name, each in listings.items()
    }


def _timeline(entries: dict[str, ListedClip], seed: int) -> Iterator[tuple[float, float, str]]:
    """The start, length and id of each clip, were they played in seeded order."""
    from reporting.corpus.decode import lengths_of

    lengths = dict(zip(entries, lengths_of(list(entries.values())), strict=True))
    typical = fmean(list(filter(None, lengths.values())) or [_ASSUMED_SECONDS])
    recordings: dict[object, list[str]] = {}
    for name, entry in entries.items():
        recordings.setdefault((entry.path, entry.embedded), []).append(name)
    step, start = _EXCERPTS_TOGETHER, 0.0
    groups = [names[at : at + step] for names in recordings.values() for at in range(0, len(names), step)]
    for name in chain.from_iterable(sorted(groups, key=lambda group: seeded_rank(seed, group[0]))):
        yield start, (seconds := lengths[name] or typical), name
        start += seconds
