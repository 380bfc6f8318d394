"""What the names of a corpus's files and folders say."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePath

from reporting.system.errors import BadInput

_EXTENSIONS = (
    "wav wave w64 rf64 bwf flac mp3 mp2 ogg oga opus spx m4a m4b mp4 mov 3gp aac aif aiff aifc caf au snd wma amr "
    "ac3 wv ape tta sph webm weba mka mkv avi"
)
_AUDIO_SUFFIXES = frozenset(f".{extension}" for extension in _EXTENSIONS.split())
ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip", ".7z")
_SPLITS = "train|training|dev|test|testing|val|valid|validation|eval|evaluation"
_SPLIT_FOLDER = re.compile(rf"(?:^|[/\\])((?:{_SPLITS})(?:-clean|-other)?(?:-\d00|-360)?)[/\\]", re.IGNORECASE)
_SPLIT_WORD = re.compile(rf"(?<![a-z])({_SPLITS}|validated)(?![a-z])", re.IGNORECASE)


def is_audio(name: str) -> bool:
    return name[name.rfind(".") :].lower() in _AUDIO_SUFFIXES


def folded(name: str) -> str:
    """For matching names, whatever their case, their kind of space, and the way that their accents are stored."""
    return unicodedata.normalize("NFKC", name).lower()


def plain_name(file: PurePath) -> PurePath:
    """In lower case, and as it would be once uncompressed."""
    return PurePath(file.name.lower().removesuffix(".gz"))


def split_folder(relative_path: str) -> str:
    """The first folder on the way to a file that is named as a split, if any."""
    return found[1] if (found := _SPLIT_FOLDER.search(relative_path)) else ""


def mentions_split(name: str) -> bool:
    return bool(_SPLIT_WORD.search(name))


def visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith(".") and name != "__MACOSX")


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder once, in order, with the names of its visible files."""
    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=_unreadable, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = visible(subfolders)
        yield Path(folder), visible(names)


def names_in(folder: Path) -> list[str]:
    """Empty for a folder that may be entered but not listed."""
    return visible([file.name for file in folder.glob("*")])


def _unreadable(error: OSError) -> None:
    raise BadInput(f"{error.filename} cannot be read: {error.strerror}.")
