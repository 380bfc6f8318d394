"""Recordings whose references lie beside them: text, subtitles, STM, or LibriSpeech's chapter transcripts."""

import re
from collections.abc import Iterator
from pathlib import Path

from reporting.corpus.entries import ListedClip, as_reference
from reporting.corpus.layouts import layout_of, subtitles
from reporting.corpus.lines import MAX_REFERENCE_BYTES, read_lines
from reporting.corpus.manifest import Reading, manifest_entries
from reporting.corpus.names import folded, is_audio
from reporting.corpus.times import MIN_SECONDS
from reporting.results.schema import SAMPLE_RATE

# In order of preference. LibriTTS has NAME.normalized.txt.
_READ = (".txt", ".normalized.txt", ".stm", *subtitles.SUFFIXES)
_CHAPTER = ".trans.txt"
_ANNOTATIONS = (*_READ, ".lab", ".trn", ".wrd", ".ctm", ".rttm", ".textgrid", ".eaf", ".ass", ".lrc", ".json", ".xml")
_TIMIT = re.compile(r"\s*(\d{1,9})\s+(\d{1,9})\s+(.*)", re.DOTALL)


class SidecarFolder:
    """The files of one folder, and which of them holds each recording's reference."""

    def __init__(self, path: Path, names: list[str]) -> None:
        self.path, self.names = path, names
        self.recordings = [name for name in names if is_audio(name)]
        self.chapters = [name for name in names if name.lower().endswith(_CHAPTER)]
        others = [name for name in names if not is_audio(name)]
        # An exact match wins over one that differs in case, as files from Windows and macOS may.
        self._by_name = {folded(name): name for name in others} | {name: name for name in others}
        tagged: dict[str, list[str]] = {}
        for name in (name for name in others if name.lower().endswith(subtitles.SUFFIXES)):
            tagged.setdefault(subtitles.subject_of(folded(name))[0], []).append(name)
        # Subtitles in several languages are mostly translations, and nothing says which is not.
        self._tagged = {
            subject: files[0]
            for subject, files in tagged.items()
            if len({subtitles.subject_of(name)[1] for name in files}) == 1
        }

    def sidecar_of(self, recording: str) -> str | None:
        if not self._by_name:
            return None
        stem = recording.rpartition(".")[0] or recording
        for suffix in _READ:
            for name in (recording, stem, folded(recording), folded(stem)):
                if sidecar := self._by_name.get(name + suffix):
                    return sidecar
        return self._tagged.get(folded(stem))

    def entries(self, recordings: list[str], reading: Reading) -> Iterator[ListedClip]:
        listed: dict[str, str] = {}
        for chapter in self.chapters if recordings else []:
            for words in filter(None, map(str.split, read_lines(self.path / chapter, MAX_REFERENCE_BYTES))):
                listed[folded(words[0])] = " ".join(words[1:])
        for name in recordings:
            recording, sidecar = self.path / name, self.sidecar_of(name)
            if sidecar is None:
                yield ListedClip(recording, as_reference(listed.get(folded(recording.stem), "")))
            elif sidecar.lower().endswith(".txt"):
                yield ListedClip(recording, as_reference(self._text(self.path / sidecar)))
            elif layout := layout_of(self.path / sidecar):
                yield from manifest_entries(self.path / sidecar, layout, reading, recording)

    def _text(self, sidecar: Path) -> str:
        """TIMIT puts the numbers of the first and last sample before the words. A sentence may start with two years."""
        text = "".join(read_lines(sidecar, MAX_REFERENCE_BYTES))
        if (timit := _TIMIT.fullmatch(text)) and int(timit[2]) - int(timit[1]) >= MIN_SECONDS * SAMPLE_RATE:
            has_phones = f"{sidecar.stem.lower()}.phn" in self._by_name
            return timit[3] if has_phones or int(timit[1]) == 0 or int(timit[2]) > 9999 else text
        return text


def unused_annotations(folders: list[SidecarFolder], recordings: dict[Path, list[str]]) -> Iterator[str]:
    """A sentence for each kind of file that is named after one of these recordings, and is not read."""
    stems = {name.partition(".")[0].lower() for names in recordings.values() for name in names}
    unused: dict[str, list[Path]] = {}
    for each in folders:
        read = {each.sidecar_of(name) for name in recordings.get(each.path, [])}
        for name in each.names:
            stem, _, kind = name.lower().partition(".")
            if stem in stems and name not in read and f".{kind}".endswith(_ANNOTATIONS):
                unused.setdefault(kind.rpartition(".")[2], []).append(each.path / name)
    for files in unused.values():
        others = f", nor are {len(files) - 1:,} more of its kind" if len(files) > 1 else ""
        yield (
            f"{files[0]} looks like references or times, and is not used{others}. "
            "One file beside each recording is read: NAME.txt, else NAME.stm, NAME.srt, NAME.vtt or NAME.sbv."
        )
