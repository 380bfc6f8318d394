"""Finds the recording that a manifest's row names."""

# os.path, since pathlib raises on a name that is too long.
# ruff: noqa: PTH112, PTH113

import os.path
import re
from functools import cached_property
from pathlib import Path

from reporting.config.locations import absolute, as_on_disk
from reporting.corpus.names import ARCHIVE_SUFFIXES, folded, is_audio, names_in, plain_name, walk

# Where corpora that list bare names keep their recordings. VoxPopuli has a folder for each year.
AUDIO_FOLDER = re.compile(r"clips|wavs?|audios?|sph|flac|(19|20)\d\d", re.IGNORECASE)
_MANIFEST_FOLDER = re.compile(r"stms?|transcripts?|metadata|subtitles", re.IGNORECASE)


class Locator:
    def __init__(self, manifest: Path, from_above: bool = False) -> None:
        """`from_above` also starts paths at each folder above, as a recipe that runs from its own top does."""
        self._manifest = manifest
        self._starts = [str(folder) for folder in manifest.parents[: None if from_above else 1]]
        self._split = plain_name(manifest).stem
        self._found: dict[str, Path] = {}

    def find(self, candidates: list[str]) -> Path:
        """The first that exists. A dataset may keep the path on its maker's machine beside its own."""
        for written in candidates:
            if path := self._found.get(written) or self._as_path(written) or self._by_name(written):
                self._found[written] = path
                return path
        if "://" in candidates[0]:
            raise ValueError("the recording is a URL. Download it, and name the file.")
        archives = self._index.get("", [])
        archive = next((path for path in archives if self._split in Path(path).name), archives[0] if archives else "")
        remedy = f"Unpack {archive} where it is." if archive else "Paths are relative to the manifest."
        raise ValueError(f"{candidates[0][:200]} does not exist as a file. {remedy}")

    def _as_path(self, written: str) -> Path | None:
        for start in self._starts:
            for name in {written: None, written.replace("\\", "/"): None, f"clips/{written}": None}:
                if name.startswith("~") or ".." in name:
                    name = str(absolute(name, Path(start)))
                if os.path.isfile(path := as_on_disk(name if name.startswith("/") else f"{start}/{name}")):
                    return Path(path)
        return None

    def _by_name(self, written: str) -> Path | None:
        paths = self._index.get(folded(written), [])
        if len(paths) > 1:
            paths = [path for path in paths if f"/{self._split}/" in path.lower()] or paths
            paths = [path for path in paths if f"/{written}." in f"{path}."] or paths
        if len(paths) > 1:
            raise ValueError(f"{written[:200]} could be {paths[0]} or {paths[1]}. Write its path.")
        return Path(paths[0]) if paths else None

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        """Recordings by name and by stem, folded. Archives are under the empty name."""
        home = self._manifest.parent
        index = self._index_of(home)
        return self._index_of(home.parent) if not index and _MANIFEST_FOLDER.fullmatch(home.name) else index

    def _index_of(self, top: Path) -> dict[str, list[str]]:
        listings = [(top, names_in(top))]
        for name in listings[0][1]:
            if (AUDIO_FOLDER.fullmatch(name) or name.lower() == self._split) and os.path.isdir(top / name):
                listings += walk(top / name)
        index: dict[str, list[str]] = {}
        for folder, names in listings:
            prefix = f"{folder}/"
            for name in names:
                lower, path = folded(name), prefix + name
                if is_audio(name):
                    index.setdefault(lower, []).append(path)
                    index.setdefault(lower.rpartition(".")[0], []).append(path)
                elif lower.endswith(ARCHIVE_SUFFIXES):
                    index.setdefault("", []).append(path)
        return index
