"""SRT, WebVTT and YouTube's SBV, named after their recording as NAME.srt or NAME.en.vtt. Each cue is a clip."""

import html
import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from reporting.corpus.entries import Problems, Row, Rows
from reporting.corpus.languages import named_by
from reporting.corpus.lines import MAX_REFERENCE_BYTES, read_lines
from reporting.corpus.times import MIN_SECONDS
from reporting.system.errors import BadInput

SUFFIXES = (".srt", ".vtt", ".sbv")
# A cue from its times on. pysubs2 would take WebVTT's notes and cue names for words of the cue before.
_VTT_CUE = re.compile(r"^.*-->.*(?:\n.+)*", re.MULTILINE)
_SBV_TIMES = re.compile(r"^(\d+:\d\d:\d\d\.\d+),(\d+:\d\d:\d\d\.\d+)", re.MULTILINE)
_SHORTEST_MS = 1000 * MIN_SECONDS


class _Cue(NamedTuple):
    number: int
    start: int
    end: int
    text: str


def subject_of(name: str) -> tuple[str, str | None]:
    """The recording's name or stem, and the language, that a subtitle file's name gives."""
    stem = name.rpartition(".")[0]
    before, _, tag = stem.rpartition(".")
    return (before, language) if before and (language := named_by(tag)) else (stem, None)


def read(file: Path, problems: Problems) -> Rows:
    import pysubs2

    text, kind = "".join(read_lines(file, MAX_REFERENCE_BYTES)), file.suffix.lower()[1:]
    if kind == "vtt":
        text = "\n\n".join(_VTT_CUE.findall(text))
    elif kind == "sbv":
        text, kind = _SBV_TIMES.sub(r"\1 --> \2", text), "vtt"
    events = pysubs2.SSAFile.from_string(text, format_=kind)
    if not events or len(events) < text.count("-->"):
        raise BadInput(f"{file} has a cue whose times cannot be read, or none. They look like 00:00:01,500 --> ...")
    cues = [
        _Cue(number, event.start, event.end, words)
        for number, event in enumerate(events, 1)
        if (words := html.unescape(re.sub(r"<[\d:.]+>", "", event.plaintext)).strip())
    ]
    recording, language = subject_of(file.name)
    for cue in _as_spoken(cues):
        fields = {"path": recording, "start_ms": cue.start, "end_ms": cue.end, "text": cue.text, "language": language}
        yield Row(f"{file}, cue {cue.number}: ", fields, of_named_recording=True, is_caption=True)


def _as_spoken(cues: list[_Cue]) -> list[_Cue]:
    """YouTube shows two lines at a time, so a line is on the screen for longer than it is spoken."""
    pairs = list(pairwise(cues))
    # Either each cue repeats the line before it, which a cue of 10 ms holds in between...
    if any(after.end - after.start < _SHORTEST_MS and cue.text.endswith(after.text) for cue, after in pairs):
        return [cue._replace(text=cue.text.splitlines()[-1]) for cue in cues if cue.end - cue.start >= _SHORTEST_MS]
    # ...or each stays while the next is spoken. Where only a few do, people are speaking at once.
    overlaid = {cue: after.start for cue, after in pairs if cue.start + _SHORTEST_MS <= after.start < cue.end}
    return [cue._replace(end=overlaid.get(cue, cue.end)) for cue in cues] if 2 * len(overlaid) > len(pairs) else cues
