"""Recordings in a folder, with references from sidecar files or LibriSpeech's chapter transcripts."""

import os
from collections.abc import Iterator
from pathlib import Path

from reporting.corpus.entries import Entry, as_reference, read_lines
from reporting.errors import BadInput

MAX_REFERENCE_BYTES = 10**7
_EXTENSIONS = (
    "wav wave w64 rf64 bwf flac mp3 mp2 ogg oga opus spx m4a m4b mp4 mov 3gp aac aif aiff aifc caf au snd wma amr "
    "ac3 wv ape tta sph webm weba mka mkv avi"
)
AUDIO_SUFFIXES = frozenset(f".{extension}" for extension in _EXTENSIONS.split())


def folder_entries(root: Path) -> Iterator[Entry]:
    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=_unreadable, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(filter(_is_visible, subfolders))
        files = [Path(folder, name) for name in sorted(filter(_is_visible, names))]
        yield from _with_references([file for file in files if file.suffix.lower() in AUDIO_SUFFIXES], files)


def file_entries(recording: Path) -> Iterator[Entry]:
    return _with_references([recording], [file for file in recording.parent.glob("*") if _is_visible(file.name)])


def _with_references(recordings: list[Path], neighbours: list[Path]) -> Iterator[Entry]:
    texts = [file for file in neighbours if file.suffix.lower() == ".txt"] if recordings else []
    # An exact match wins over one that differs in case, as files from Windows and macOS may.
    sidecars = {file.stem.lower(): file for file in texts} | {file.stem: file for file in texts}
    listed: dict[str, str] = {}
    for chapter in (file for file in texts if file.stem.lower().endswith(".trans")):
        for words in filter(None, map(str.split, read_lines(chapter, MAX_REFERENCE_BYTES))):
            listed[words[0]] = " ".join(words[1:])
    for recording in recordings:
        names = (recording.name, recording.stem, recording.name.lower(), recording.stem.lower())
        sidecar = next((sidecars[name] for name in names if name in sidecars), None)
        text = "".join(read_lines(sidecar, MAX_REFERENCE_BYTES)) if sidecar else listed.get(recording.stem, "")
        yield Entry(recording, as_reference(text))


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _unreadable(error: OSError) -> None:
    raise BadInput(f"{error.filename} cannot be read: {error.strerror}.")
