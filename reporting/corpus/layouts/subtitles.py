"""SRT and WebVTT, named after their recording as NAME.srt or NAME.en.vtt. Each cue is a clip."""

import html
import re
from pathlib import Path

from reporting.corpus.entries import Problems, read_lines
from reporting.corpus.languages import named_by
from reporting.corpus.layouts.row import Row, Rows
from reporting.system.errors import BadInput

SUFFIXES = (".srt", ".vtt")
# A cue from its times on. pysubs2 would take WebVTT's notes and cue names for words of the cue before.
_VTT_CUE = re.compile(r"^.*-->.*(?:\n.+)*", re.MULTILINE)


def subject_of(name: str) -> tuple[str, str | None]:
    """The recording's name or stem, and the language, that a subtitle file's name gives."""
    stem = name.rpartition(".")[0]
    before, _, tag = stem.rpartition(".")
    return (before, language) if before and (language := named_by(tag)) else (stem, None)


def read(file: Path, problems: Problems) -> Rows:
    import pysubs2

    text, kind = "".join(read_lines(file)), file.suffix.lower()[1:]
    if kind == "vtt":
        text = "\n\n".join(_VTT_CUE.findall(text))
    cues = pysubs2.SSAFile.from_string(text, format_=kind)
    if not cues or len(cues) < text.count("-->"):
        raise BadInput(f"{file} has a cue whose times cannot be read, or none. They look like 00:00:01,500 --> ...")
    recording, language = subject_of(file.name)
    for number, cue in enumerate(cues, 1):
        if words := html.unescape(re.sub(r"<[\d:.]+>", "", cue.plaintext)).strip():
            fields = {"path": recording, "start_ms": cue.start, "end_ms": cue.end, "text": words, "language": language}
            yield Row(f"{file}, cue {number}: ", fields, of_namesake=True)
