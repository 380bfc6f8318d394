"""Lists the clips of an `audio` value, with no decoding."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from reporting.config.locations import absolute
from reporting.config.run import Params
from reporting.corpus import librispeech
from reporting.corpus.discovery import by_split, choose_split, find_manifests, manifest_above
from reporting.corpus.entries import MAX_CLIPS, MAX_PROBLEMS, Entry, choose_subset, identify, printable
from reporting.corpus.layouts import layout_of
from reporting.corpus.manifest import Reading, manifest_entries
from reporting.corpus.names import ARCHIVE_SUFFIXES, names_in, split_folder, walk
from reporting.corpus.sidecars import Neighbours, unused_annotations
from reporting.system.errors import BadInput
from reporting.system.progress import Progress
from reporting.system.schema import suggest

SAMPLE = Path(__file__).parent / "sample" / "clips.jsonl"
# NIST's mark for a gap between utterances, which TED-LIUM's copies keep as if it were a transcript.
_UNSCORED = "ignore_time_segment_in_scoring"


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
        with _without_collection():
            entries = identify(_list(path, reading))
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


def _sounds(listing: Listing) -> set[object]:
    return {(entry.path, entry.excerpt, entry.channel, entry.embedded) for entry in listing.entries.values()}


def _path_of(source: str, progress: Progress) -> Path:
    if source.startswith(librispeech.PREFIX):
        return librispeech.fetch_set(librispeech.set_name(source), progress)
    return SAMPLE if source == "sample" else absolute(source)


def _list(source: Path, reading: Reading) -> list[Entry]:
    if not source.exists():
        raise BadInput(f"{source} does not exist.")
    found = _folder_entries(source, reading) if source.is_dir() else _file_entries(source, reading)
    entries = list(islice(found, MAX_CLIPS + 1))
    reading.problems.refuse()
    if len(entries) > MAX_CLIPS:
        raise BadInput(f"{source} holds more than the limit of {MAX_CLIPS:,} clips.")
    scored = [entry for entry in entries if not (entry.reference and entry.reference.lower() == _UNSCORED)]
    if gaps := len(entries) - len(scored):
        reading.problems.notes.append(f"{source}: {gaps:,} of its segments are marked {_UNSCORED}, and are left out.")
    if not scored:
        raise BadInput(f"{source} holds no recordings.")
    return scored


def _file_entries(file: Path, reading: Reading) -> Iterator[Entry]:
    if file.name.lower().endswith(ARCHIVE_SUFFIXES):
        raise BadInput(f"{file} is an archive. Unpack it, and name the folder.")
    if file.suffix.lower() in (".xlsx", ".xls", ".ods", ".arrow"):
        raise BadInput(f"{file} is in a format that is not read. Save it as CSV UTF-8 or as Parquet.")
    if layout := layout_of(file):
        entries = manifest_entries(file, layout, reading)
        # A manifest that was named is read whole, unless a split was named too.
        yield from _one_split(file, entries, reading, file.name) if reading.split else entries
    else:
        neighbours = Neighbours(file.parent, names_in(file.parent))
        yield from neighbours.entries([file.name], reading)
        reading.problems.notes += unused_annotations([neighbours], {file.parent: [file.name]})


def _folder_entries(root: Path, reading: Reading) -> Iterator[Entry]:
    folders = [Neighbours(folder, names) for folder, names in walk(root)]
    recordings = {each.folder: each.recordings for each in folders if each.recordings}
    manifests = list(find_manifests(folders, reading))
    self_contained = all(each.chapters or all(map(each.sidecar_of, each.recordings)) for each in folders)
    if manifests and not (recordings and self_contained and not reading.reference_column):
        yield from _listed_entries(root, by_split(root, manifests), recordings, reading)
        return
    if not recordings:
        for file in (each.folder / name for each in folders for name in each.names):
            if file.name.lower().endswith(ARCHIVE_SUFFIXES):
                raise BadInput(f"{root} holds no recordings. Unpack {file} where it is.")
    reading.problems.notes += [
        f"{file} is not used, since each recording has its reference beside it. To use it, name the file."
        for file in manifests
    ]
    reading.problems.notes += unused_annotations(folders, recordings)
    if not self_contained and (above := manifest_above(root)):
        reading.problems.notes.append(f"{above} may hold references, and is not used. To use it, name it as `audio`.")
    entries = (
        entry._replace(split=split) if split else entry
        for each in folders
        for split in [split_folder(f"{each.folder.relative_to(root)}/")]
        for entry in each.entries(each.recordings, reading)
    )
    yield from _one_split(root, entries, reading, root.name)


def _listed_entries(
    root: Path, splits: dict[str, list[Path]], recordings: dict[Path, list[str]], reading: Reading
) -> Iterator[Entry]:
    split = choose_split(root, splits, reading)
    listed = [
        entry
        for file in splits[split]
        if (layout := layout_of(file))
        for entry in islice(manifest_entries(file, layout, reading), MAX_CLIPS + 1)
    ]
    if len(splits) > 1:
        yield from listed
        return
    yield from _one_split(root, iter(listed), reading, f"{root.name}/{split}")
    named = {str(entry.path) for entry in listed}
    paths = (prefix + name for folder, names in recordings.items() for prefix in [f"{folder}/"] for name in names)
    if left := [path for path in paths if path not in named]:
        reading.problems.notes.append(
            f"{splits[split][0]} does not list {len(left):,} of the folder's recordings, such as {left[0]}. "
            "They are left out."
        )


def _one_split(source: Path, found: Iterator[Entry], reading: Reading, name: str) -> list[Entry]:
    """Where every clip belongs to a split, by its `split` column or its folder. Otherwise `name` may be the split's."""
    entries = list(islice(found, MAX_CLIPS + 1))
    reading.problems.refuse()
    splits = {entry.split for entry in entries}
    if len(splits) > 1 and "" not in splits:
        chosen = choose_split(source, splits, reading)
        return [entry for entry in entries if entry.split == chosen]
    if reading.split:
        choose_split(source, ["/".join(filter(None, [name, *splits]))], reading)
    return entries
