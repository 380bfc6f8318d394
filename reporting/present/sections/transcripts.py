"""Word diffs, worst first, with players."""

from base64 import b64encode
from dataclasses import dataclass
from itertools import groupby

from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.analysis.wer import Score, Stretch, Words, align, count_errors, normalise
from reporting.results.schema import Clip
from reporting.results.store import RECORDINGS
from reporting.system.errors import BadInput

DIFFS_SHOWN = 25
MATCHES_SHOWN = 25
CONTEXT_WORDS = 20
WORDS_SHOWN = 600
PLAYER_SECONDS = 35.0
PLAYERS_BYTES = 1_200_000


@dataclass(frozen=True)
class Hearing:
    """What some of the variants heard."""

    entries: list[Entry]
    text: str
    errors: int
    spans: list[Stretch]


@dataclass
class ClipView:
    clip: Clip
    source: str
    """Where the expected text comes from."""
    expected: str
    readings: list[Hearing]
    player: str = ""
    why_no_player: str = ""
    is_private: bool = False
    """Its player reads a file beside the page."""

    @property
    def player_is_cut(self) -> bool:
        return self.clip.seconds > PLAYER_SECONDS


@dataclass(frozen=True)
class Transcripts:
    diffs: list[ClipView]
    matches: list[ClipView]
    differing: int
    matching: int


def transcripts_of(overview: Overview) -> Transcripts:
    heard = [entry for entry in overview.entries if entry.variant.transcripts and overview.weights != "random"]
    clips = [clip for clip in overview.results.clips if any(clip.id in entry.variant.transcripts for entry in heard)]
    badness = {clip.id: _badness(overview, heard, clip) for clip in clips}
    differing = sorted((clip for clip in clips if any(badness[clip.id])), key=lambda c: badness[c.id], reverse=True)
    matching = [clip for clip in clips if not any(badness[clip.id])]
    diffs = [_view(overview, heard, clip) for clip in differing[:DIFFS_SHOWN]]
    matches = [_view(overview, heard, clip) for clip in matching[:MATCHES_SHOWN]]
    _add_players([*diffs, *matches], overview.settings.embed_audio)
    return Transcripts(diffs, matches, len(differing), len(matching))


def _badness(overview: Overview, heard: list[Entry], clip: Clip) -> tuple[int, ...]:
    """Harm to recorded speech comes first, then other changes of words, the model's errors, and punctuation."""

    def errors(scored: Score) -> int:
        return scored[clip.id].count if clip.id in scored else 0

    harm = max(errors(e.labelled) - errors(e.reference.labelled) if e.reference else 0 for e in heard)
    changed = max(errors(entry.agreement) for entry in heard)
    expected = normalise(_expected(overview, heard, clip)[1], clip.language)
    written = {entry.variant.transcripts[clip.id] for entry in heard if clip.id in entry.variant.transcripts}
    worst = max(count_errors(expected, normalise(text, clip.language)).count for text in written)
    invented = any(entry.invented_words.get(clip.id) for entry in heard)
    return bool(changed) and not clip.condition, max(harm, 0), changed, worst + invented, len(written) - 1


def _expected(overview: Overview, heard: list[Entry], clip: Clip) -> tuple[str, str]:
    if clip.reference is not None and overview.weights == "real":
        return "Human transcript", clip.reference
    speakers = [entry for entry in heard if clip.id in entry.variant.transcripts]
    speaker = min(speakers, key=lambda entry: not entry.is_reference)
    return f"As {speaker.label} heard it", speaker.variant.transcripts[clip.id]


def _view(overview: Overview, heard: list[Entry], clip: Clip) -> ClipView:
    source, text = _expected(overview, heard, clip)
    expected = normalise(text, clip.language)
    groups: dict[str, list[Entry]] = {}
    for entry in heard:
        if clip.id in entry.variant.transcripts:
            groups.setdefault(entry.variant.transcripts[clip.id], []).append(entry)
    readings = [
        Hearing(
            entries,
            _opening(written),
            count_errors(expected, words := normalise(written, clip.language)).count,
            _abridged(_joined(align(expected, words))),
        )
        for written, entries in groups.items()
    ]
    return ClipView(clip, source, _opening(text), sorted(readings, key=lambda reading: -reading.errors))


def _opening(text: str) -> str:
    words = text.split()
    return text if len(words) <= WORDS_SHOWN else f"{' '.join(words[:WORDS_SHOWN])} … (the rest is in results.json)"


def _joined(spans: tuple[Stretch, ...]) -> list[Stretch]:
    """Errors next to each other become one, so that all that was expected comes before all that was heard."""
    runs = ((equal, list(run)) for equal, run in groupby(spans, key=lambda span: span.kind == "equal"))
    return [
        Stretch(
            "equal" if equal else "substitute",
            tuple(word for span in run for word in span.expected),
            tuple(word for span in run for word in span.heard),
        )
        for equal, run in runs
    ]


def _abridged(spans: list[Stretch]) -> list[Stretch]:
    """Long stretches lose their middle, and a very long diff its end."""

    def shorten(words: Words, keep: int) -> Words:
        return words if len(words) <= 3 * keep else (*words[:keep], "…", *words[-keep:])

    shown: list[Stretch] = []
    length = 0
    for span in spans:
        if length > WORDS_SHOWN:
            return [*shown, Stretch("equal", (), ("… (the rest is in results.json)",))]
        keep = CONTEXT_WORDS if span.kind == "equal" else 3 * CONTEXT_WORDS
        shown.append(Stretch(span.kind, shorten(span.expected, keep), shorten(span.heard, keep)))
        length += max(len(shown[-1].expected), len(shown[-1].heard))
    return shown


def _add_players(views: list[ClipView], embed_all: bool) -> None:
    """The user's own recordings stay out of the page unless they ask, since a report is passed around."""
    from reporting.corpus.audio import encode_preview, file_of

    budget = PLAYERS_BYTES
    for view in views:
        if not (view.clip.public or embed_all):
            view.player, view.is_private = f"{RECORDINGS}/{view.clip.sha256}.mp3", True
        elif not (file := file_of(view.clip)):
            view.why_no_player = "the recording was not found"
        else:
            try:
                audio = encode_preview(file, PLAYER_SECONDS) if budget >= 0 else b""
            except BadInput:
                view.why_no_player = "the recording could not be read"
                continue
            budget -= len(audio)
            if budget < 0:
                view.why_no_player = "it was left out to keep this page small"
            else:
                view.player = f"data:audio/mpeg;base64,{b64encode(audio).decode()}"
