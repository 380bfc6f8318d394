"""NIST's STM, as TED-LIUM has it: recording, channel, speaker, start, end, an optional <label>, and the words."""

import re
from pathlib import Path

from reporting.corpus.entries import Problems, Row, Rows
from reporting.corpus.lines import filled_lines

_CHANNELS = {"a": 0, "b": 1, "1": 0, "2": 1}
_ALTERNATIVES = re.compile(r"\{([^{}/]*)/[^{}]*\}")
# <sil>, {NOISE}, the pronunciation in the(2), the empty alternative, and the id that may end the line.
_MARKS = re.compile(r"<[^<>]*>|\{[^{}\s]*\}|(?<=\S)\(\d+\)|(?<!\S)@(?!\S)|\([^()\s]*\d[^()\s]*\)\s*$")


def read(file: Path, problems: Problems) -> Rows:
    lines = []
    channels: dict[str, set[str]] = {}
    for origin, line in filled_lines(file):
        if (cells := line.split(maxsplit=5))[0].startswith(";;"):
            continue
        if len(cells) < 5:
            problems.add(f"{origin}expected a recording, a channel, a speaker, a start and an end.")
        else:
            lines.append((origin, cells))
            channels.setdefault(cells[0], set()).add(cells[1].lower())
    # An STM about one recording is often named after the file, whatever it calls it inside.
    namesake = {"file": file.stem} if len(channels) == 1 else {}
    for origin, (recording, channel, _, start, end, *words) in lines:
        text = _MARKS.sub(" ", _ALTERNATIVES.sub(r"\1", "".join(words)))
        fields = {"path": recording, **namesake, "start_seconds": start, "end_seconds": end, "text": text}
        side = _CHANNELS.get(channel.lower()) if channels[recording] & {"b", "2"} else None
        yield Row(origin, fields, channel=side, of_named_recording=bool(namesake))
