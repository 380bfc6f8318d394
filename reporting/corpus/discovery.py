"""Finds the manifests in a dataset's folder, and the splits that they make."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

from reporting.corpus.columns import columns_of
from reporting.corpus.entries import Problems
from reporting.corpus.layouts import LAYOUTS, layout_of, lhotse, subtitles
from reporting.corpus.locate import AUDIO_FOLDER, Locator
from reporting.corpus.manifest import Reading
from reporting.corpus.names import mentions_split, names_in, plain_name, split_folder
from reporting.corpus.sidecars import Neighbours
from reporting.system.errors import BadInput

_SUFFIXES = {suffix for layout in LAYOUTS for suffix in layout.suffixes} - {"", ".txt", *subtitles.SUFFIXES}
# Most .txt files are notes or sidecars. MLS has its table in transcripts.txt.
_TEXT_TABLE = re.compile(r"(?!.*\.trans\.txt$).*(transcri|metadata|manifest|prompts|labels|references|text).*\.txt")
_SHARD = re.compile(r"[-_.]?\d{4,}(-of-\d+(-[0-9a-f]+)?)?$")
_SHOWN = 12


def find_manifests(folders: list[Neighbours], reading: Reading) -> Iterator[Path]:
    kaldi_folders: set[Path] = set()
    for each in folders:
        sidecars = {each.sidecar_of(name) for name in each.recordings}
        stems = {name.rpartition(".")[0] for name in each.recordings}
        recordings = set(each.recordings)
        for name in (name for name in each.names if name not in recordings and name not in sidecars):
            file = each.folder / name
            plain = plain_name(file)
            if plain.suffix == ".scp":
                # Kaldi keeps pieces of a data folder inside it, for parallel jobs.
                if plain.name == "wav.scp" and kaldi_folders.isdisjoint(file.parents):
                    kaldi_folders.add(each.folder)
                    yield file
            elif plain.suffix == ".json" and file.stem in stems:
                continue
            elif (plain.suffix in _SUFFIXES or _TEXT_TABLE.fullmatch(plain.name)) and _is_manifest(file, reading):
                yield file


def manifest_above(folder: Path) -> Path | None:
    """One beside a folder of recordings, going by the names of both."""
    for name in names_in(folder.parent):
        plain = plain_name(PurePath(name))
        conventional = plain.stem == "metadata" or split_folder(f"{plain.stem}/") or plain.name == "wav.scp"
        related = plain.stem == folder.name.lower() or (conventional and AUDIO_FOLDER.fullmatch(folder.name))
        if related and plain.suffix in _SUFFIXES:
            return folder.parent / name
    return None


def by_split(root: Path, manifests: list[Path]) -> dict[str, list[Path]]:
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


def choose_split(source: Path, offered: Iterable[str], reading: Reading) -> str:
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
