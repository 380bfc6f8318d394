"""A Kaldi data folder: wav.scp, with text and segments where it has them. No command in it is ever run."""

import re
from pathlib import Path

from reporting.corpus.entries import Problems, Row, Rows
from reporting.corpus.lines import filled_lines
from reporting.corpus.names import names_in

_FILES = ("wav.scp", "text", "segments")
# These two only decode a file, so reading the file gives the same sound.
_DECODER = re.compile(
    r"(?:\S*/)?(?:flac(?:\s+-[cds]+)+|sph2pipe(?:\s+(?:-f\s+(?:wav|rif)|-p|-c\s+(?P<channel>[12])))+)"
    r"\s+(?P<path>[^\s|;&`$<>]+)\s*\|?"
)


def matches(file: Path) -> bool:
    return file.name.lower() in _FILES and "wav.scp" in _files_beside(file)


def read(file: Path, problems: Problems) -> Rows:
    files = _files_beside(file)
    recordings, texts, segments = (_by_id(files[name], problems) if name in files else {} for name in _FILES)
    sources = {}
    for name, (origin, source) in recordings.items():
        with problems.at(origin):
            if re.search(r"\.ark:\d+$", source):
                raise ValueError("the recording is inside a Kaldi archive. Write it to a file, and name that.")
            sources[name] = decoded_by(source) if source.endswith("|") else (source, None)
    clips = segments if "segments" in files else recordings
    for name, (origin, rest) in clips.items():
        recording, times = name, {}
        if "segments" in files:
            if len(cells := rest.split()) not in (3, 4) or cells[0] not in recordings:
                problems.add(f"{origin}expected an utterance, a recording that wav.scp lists, a start and an end.")
                continue
            recording = cells[0]
            times = {"start_seconds": cells[1], "end_seconds": "" if re.fullmatch(r"-1\.?0*", cells[2]) else cells[2]}
        if recording in sources:
            path, channel = sources[recording]
            if times and len(cells) == 4 and cells[3].isdecimal():
                channel = int(cells[3])
            yield Row(origin, {"path": path, "text": texts.get(name, ("", ""))[1], **times}, name, channel)
    if unmatched := [name for name in texts if name not in clips]:
        listing = files.get("segments", files["wav.scp"]).name
        problems.notes.append(
            f"{files['text']}: {len(unmatched):,} of its references are not used, since {listing} lacks their ids, "
            f"such as {unmatched[0][:80]}."
        )


def decoded_by(command: str) -> tuple[str, int | None]:
    """The file and channel that a command would write out."""
    if not (found := _DECODER.fullmatch(command)):
        raise ValueError(
            "the recording is a command's output, and commands in a corpus are never run. "
            "Write its output to a file, and name that file instead."
        )
    return found["path"], int(found["channel"]) - 1 if found["channel"] else None


def _files_beside(file: Path) -> dict[str, Path]:
    return {name.lower(): file.parent / name for name in names_in(file.parent) if name.lower() in _FILES}


def _by_id(file: Path, problems: Problems) -> dict[str, tuple[str, str]]:
    """Each line's origin and what follows its id."""
    lines: dict[str, tuple[str, str]] = {}
    for origin, line in filled_lines(file):
        name, *rest = line.strip().split(maxsplit=1)
        if name in lines:
            problems.add(f"{origin}the id {name[:80]} appears twice.")
        lines[name] = origin, "".join(rest)
    return lines
