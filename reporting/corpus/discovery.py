"""Finds the clips of a folder or file: which manifests to read, and which split."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePath

from reporting.corpus.columns import columns_of
from reporting.corpus.entries import MAX_CLIPS, ListedClip, Problems
from reporting.corpus.layouts import LAYOUTS, layout_of, lhotse, subtitles
from reporting.corpus.locate import AUDIO_FOLDER, Locator
from reporting.corpus.manifest import Reading, manifest_entries
from reporting.corpus.names import ARCHIVE_SUFFIXES, mentions_split, names_in, plain_name, split_folder, walk
from reporting.corpus.sidecars import SidecarFolder, unused_annotations
from reporting.system.errors import BadInput

_SUFFIXES = {suffix for layout in LAYOUTS for suffix in layout.suffixes} - {"", ".txt", *subtitles.SUFFIXES}
# Most .txt files are notes or sidecars. MLS has its table in transcripts.txt.
_TEXT_TABLE = re.compile(r"(?!.*\.trans\.txt$).*(transcri|metadata|manifest|prompts|labels|references|text).*\.txt")
_SHARD = re.compile(r"[-_.]?\d{4,}(-of-\d+(-[0-9a-f]+)?)?$")
_SHOWN = 12
_NO_SPLIT = "unassigned"
# NIST's mark for a gap between utterances, which TED-LIUM's copies keep as if it were a transcript.
_UNSCORED = "ignore_time_segment_in_scoring"


def entries_of(source: Path, reading: Reading) -> list[ListedClip]:
    if not source.exists():
        raise BadInput(f"{source} does not exist.")
    found = _folder_entries(source, reading) if source.is_dir() else _file_entries(source, reading)
    entries = _gathered(source, found, reading)
    scored = [entry for entry in entries if not (entry.reference and entry.reference.lower() == _UNSCORED)]
    if gaps := len(entries) - len(scored):
        reading.problems.notes.append(f"{source}: {gaps:,} of its segments are marked {_UNSCORED}, and are left out.")
    if not scored:
        raise BadInput(f"{source} holds no recordings.")
    return scored


def _gathered(source: Path, found: Iterable[ListedClip], reading: Reading) -> list[ListedClip]:
    entries = list(islice(found, MAX_CLIPS + 1))
    reading.problems.refuse()
    if len(entries) > MAX_CLIPS:
        raise BadInput(f"{source} holds more than the limit of {MAX_CLIPS:,} clips.")
    return entries


def _file_entries(file: Path, reading: Reading) -> Iterator[ListedClip]:
    if file.name.lower().endswith(ARCHIVE_SUFFIXES):
        raise BadInput(f"{file} is an archive. Unpack it, and name the folder.")
    if file.suffix.lower() in (".xlsx", ".xls", ".ods", ".arrow"):
        raise BadInput(f"{file} is in a format that is not read. Save it as CSV UTF-8 or as Parquet.")
    if layout := layout_of(file):
        entries = manifest_entries(file, layout, reading)
        # A manifest that was named is read whole, unless a split was named too.
        yield from _one_split(file, entries, reading, file.name) if reading.split else entries
    else:
        folder = SidecarFolder(file.parent, names_in(file.parent))
        yield from folder.entries([file.name], reading)
        reading.problems.notes += unused_annotations([folder], {file.parent: [file.name]})


def _folder_entries(root: Path, reading: Reading) -> Iterator[ListedClip]:
    folders = [SidecarFolder(folder, names) for folder, names in walk(root)]
    recordings = {each.path: each.recordings for each in folders if each.recordings}
    manifests = list(_find_manifests(folders, reading))
    self_contained = all(each.chapters or all(map(each.sidecar_of, each.recordings)) for each in folders)
    if manifests and not (recordings and self_contained and not reading.reference_column):
        yield from _listed_entries(root, _by_split(root, manifests), recordings, reading)
        return
    if not recordings:
        for file in (each.path / name for each in folders for name in each.names):
            if file.name.lower().endswith(ARCHIVE_SUFFIXES):
                raise BadInput(f"{root} holds no recordings. Unpack {file} where it is.")
    reading.problems.notes += [
        f"{file} is not used, since each recording has its reference beside it. To use it, name the file."
        for file in manifests
    ]
    reading.problems.notes += unused_annotations(folders, recordings)
    if not self_contained and (above := _manifest_above(root)):
        reading.problems.notes.append(f"{above} may hold references, and is not used. To use it, name it as `audio`.")
    entries = (
        entry._replace(split=split) if split else entry
        for each in folders
        for split in [split_folder(f"{each.path.relative_to(root)}/")]
        for entry in each.entries(each.recordings, reading)
    )
    yield from _one_split(root, entries, reading, root.name)


def _listed_entries(
    root: Path, splits: dict[str, list[Path]], recordings: dict[Path, list[str]], reading: Reading
) -> Iterator[ListedClip]:
    split = _choose_split(root, splits, reading)
    listed = [
        entry
        for file in splits[split]
        if (layout := layout_of(file))
        for entry in manifest_entries(file, layout, reading)
    ]
    if len(splits) > 1:
        yield from listed
        return
    yield from _one_split(root, listed, reading, f"{root.name}/{split}")
    named = {str(entry.path) for entry in listed}
    paths = (prefix + name for folder, names in recordings.items() for prefix in [f"{folder}/"] for name in names)
    if left := [path for path in paths if path not in named]:
        reading.problems.notes.append(
            f"{splits[split][0]} does not list {len(left):,} of the folder's recordings, such as {left[0]}. "
            "They are left out."
        )


def _one_split(source: Path, found: Iterable[ListedClip], reading: Reading, name: str) -> list[ListedClip]:
    """By each clip's `split` column or its folder. Where those do not differ, `name` may be the split's."""
    entries = _gathered(source, found, reading)
    sizes = Counter(entry.split.lower() or _NO_SPLIT for entry in entries)
    named = sizes.keys() - {_NO_SPLIT}
    if len(named) > 1 or (len(sizes) > 1 and reading.split):
        chosen = _choose_split(source, sizes, reading)
        if chosen != _NO_SPLIT and sizes[_NO_SPLIT]:
            reading.problems.notes.append(f"{source}: {sizes[_NO_SPLIT]:,} clips with no split are left out.")
        return [entry for entry in entries if (entry.split.lower() or _NO_SPLIT) == chosen]
    if reading.split:
        _choose_split(source, ["/".join([name, *named])], reading)
    return entries


def _find_manifests(folders: list[SidecarFolder], reading: Reading) -> Iterator[Path]:
    kaldi_folders: set[Path] = set()
    for each in folders:
        sidecars = {each.sidecar_of(name) for name in each.recordings}
        stems = {name.rpartition(".")[0] for name in each.recordings}
        recordings = set(each.recordings)
        for name in (name for name in each.names if name not in recordings and name not in sidecars):
            file = each.path / name
            plain = plain_name(file)
            if plain.suffix == ".scp":
                # Kaldi keeps pieces of a data folder inside it, for parallel jobs.
                if plain.name == "wav.scp" and kaldi_folders.isdisjoint(file.parents):
                    kaldi_folders.add(each.path)
                    yield file
            elif plain.suffix == ".json" and file.stem in stems:
                continue
            elif (plain.suffix in _SUFFIXES or _TEXT_TABLE.fullmatch(plain.name)) and _is_manifest(file, reading):
                yield file


def _manifest_above(folder: Path) -> Path | None:
    """One beside a folder of recordings, going by the names of both."""
    for name in names_in(folder.parent):
        plain = plain_name(PurePath(name))
        conventional = plain.stem == "metadata" or split_folder(f"{plain.stem}/") or plain.name == "wav.scp"
        related = plain.stem == folder.name.lower() or (conventional and AUDIO_FOLDER.fullmatch(folder.name))
        if related and plain.suffix in _SUFFIXES:
            return folder.parent / name
    return None


def _by_split(root: Path, manifests: list[Path]) -> dict[str, list[Path]]:
    """Shards and an audiofolder's nested tables are one split. Each is named by what tells it from the others."""
    groups: dict[tuple[tuple[str, ...], str], list[Path]] = {}
    for file in manifests:
        groups.setdefault((_split_parts(file.relative_to(root)), plain_name(file).suffix), []).append(file)
    shared = set.intersection(*(set(parts) for parts, _ in groups))
    labels = ["/".join(part for part in parts if part not in shared or mentions_split(part)) for parts, _ in groups]
    return {
        label if len(labels) == 1 or (label and labels.count(label) == 1) else str(files[0].relative_to(root)): files
        for label, files in zip(labels, groups.values(), strict=True)
    }


def _choose_split(source: Path, offered: Iterable[str], reading: Reading) -> str:
    """The one that the user named, in whole or by a word that only it has."""
    names, wanted = sorted(offered), (reading.split or "").lower()
    word = re.compile(rf"(?<![a-z0-9]){re.escape(wanted)}(?![a-z0-9])")
    chosen = [name for name in names if name.lower() == wanted] or [name for name in names if word.search(name.lower())]
    if wanted and len(chosen) == 1:
        reading.found_split = True
        return chosen[0]
    if len(names) == 1 and not (wanted and mentions_split(names[0])):
        return names[0]
    listing = ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else "")
    example = min(chosen or names, key=lambda name: ("test" not in name.lower(), len(name)))
    problem = f"has no single split named {reading.split}. It holds" if wanted else "holds several splits:"
    raise BadInput(
        f"{source} {problem} {listing}. Choose one, as in -p audio_split={example}, or name its own file or folder."
    )


def _split_parts(file: PurePath) -> tuple[str, ...]:
    plain, folders = plain_name(file), file.parent.parts
    stem = _SHARD.sub("", plain.stem) if plain.suffix == ".parquet" or plain.stem.startswith("cuts") else plain.stem
    if plain.name == "wav.scp":
        return folders
    if stem in ("", "metadata", "transcripts") or (plain.suffix == ".stm" and not mentions_split(stem)):
        return folders[: max((at for at, name in enumerate(folders, 1) if mentions_split(name)), default=0)]
    return (*folders, stem)


def _is_manifest(file: Path, reading: Reading) -> bool:
    """Whether its first row gives a recording with a reference. A file with a conventional name has to be one."""
    plain, problems, notes = plain_name(file), Problems(), reading.problems.notes
    named_so = plain.stem == "metadata" or bool(split_folder(f"{plain.stem}/"))
    conventional = plain.suffix in (".parquet", ".stm") or (named_so and plain.suffix not in (".json", ".txt"))
    try:
        layout = layout_of(file)
        row = next(layout.read(file, problems), None) if layout else None
        problems.refuse()
        if row is None or layout is None or lhotse.supervisions_of(file):
            return False
        columns = columns_of(tuple(row.fields), reading.reference_column)
        # Ids, or cells with no header, may be about anything.
        if not conventional and columns.recordings and (layout.name == "LJSpeech" or not columns.paths):
            Locator(file).find([str(row.fields[columns.recordings[0]])])
    except (BadInput, ValueError) as error:
        if not conventional and plain.suffix != ".json":
            notes.append(f"{file} is not used: {str(error).splitlines()[0].replace(str(file), 'it')}")
        return conventional
    if row.embedded or (columns.recordings and (conventional or columns.references)):
        return True
    if columns.paths or columns.references:
        notes.append(
            f"{file} is not used, since its columns ({', '.join(row.fields)}) are not known to be a recording and its "
            "reference. To use it, call them `path` and `text`, or name the second as reference_column."
        )
    return False
