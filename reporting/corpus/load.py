"""From the `audio` parameter to decoded, windowed clips. numpy and PyAV load late, as only decoding needs them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reporting.config.audio_sets import Audio, sets_of
from reporting.config.locations import absolute
from reporting.config.run import Params
from reporting.corpus.check import check_corpus, require_references
from reporting.corpus.entries import Entry, printable
from reporting.corpus.layouts.parquet import as_files
from reporting.corpus.listing import list_sets, name_sets
from reporting.corpus.times import span_of
from reporting.results.schema import Clip
from reporting.system.errors import BadInput, ReportError
from reporting.system.progress import Progress, Step, silent

__all__ = [
    "Corpus",
    "check_corpus",
    "choose_timed",
    "clip_from_file",
    "load_corpus",
    "read_corpus",
    "require_references",
]

# The length of the clip in upstream's published table.
TABLE_SECONDS = 7.2


@dataclass(frozen=True)
class Corpus:
    clips: list[Clip]
    notes: list[str]
    """What was found and not used."""


def load_corpus(params: Params, progress: Progress = silent, audio: Audio | None = None) -> list[Clip]:
    """The clips of `audio`, which is the run's own unless another is given."""
    if audio:
        params = params.model_copy(update={"audio": audio, "audio_split": None, "reference_column": None})
    return read_corpus(params, progress).clips


def read_corpus(params: Params, progress: Progress = silent) -> Corpus:
    with _using_cache():
        listings = list_sets(name_sets(sets_of(params.audio)), params, progress)
        notes = [note for listing in listings.values() for note in listing.notes]
        for note in notes:
            progress(Step(f"note: {note}"))
        named = [(set_name, name) for set_name, listing in listings.items() for name in listing.entries]
        entries = [listings[set_name].entries[name]._replace(name=name) for set_name, name in named]
        clips = _decode(entries, params.max_seconds, params.language, progress)
    if len(listings) > 1:
        for clip, (set_name, name) in zip(clips, named, strict=True):
            clip.id, clip.set = f"{set_name}:{name}", set_name
    return Corpus(clips, notes)


def clip_from_file(path: Path, max_seconds: float) -> Clip:
    with _using_cache():
        return _decode([Entry(absolute(path), name=printable(path.stem))], max_seconds, "en", silent)[0]


def choose_timed(clips: list[Clip], count: int) -> list[str]:
    """The clip nearest 7.2 s, then each time the one least like those chosen in length. Windowed ones come last."""
    gaps = {clip.id: -abs(clip.seconds - TABLE_SECONDS) for clip in clips}
    left = {clip.id: clip for clip in sorted(clips, key=lambda clip: clip.id)}
    chosen: list[str] = []
    while left and len(chosen) < count:
        best = left.pop(max(left, key=lambda name: (not left[name].cuts, gaps[name])))
        for name, clip in left.items():
            gap = abs(clip.seconds - best.seconds)
            gaps[name] = min(gaps[name], gap) if chosen else gap
        chosen.append(best.id)
    return chosen


def _decode(listed: list[Entry], max_seconds: float, language: str, progress: Progress) -> list[Clip]:
    from reporting.corpus.audio import count_samples, decode_to_cache, remove_abandoned, store_excerpt
    from reporting.corpus.decode import read_headers
    from reporting.corpus.windows import find_cuts

    remove_abandoned()
    decoded: dict[tuple[Path, int | None], Path] = {}
    clips = []
    with as_files(listed) as entries:
        headers = read_headers(entries)
        for number, entry in enumerate(entries, 1):
            progress(Step("Reading audio", number, len(entries)))
            try:
                sound = entry.path, entry.channel
                whole = decoded[sound] = decoded.get(sound) or decode_to_cache(*sound)
                start, stop = span_of(entry, total := count_samples(whole), headers[entry.path].rate)
            except BadInput as error:
                raise BadInput(printable(f"{entry.origin}{error}")) from error
            pcm = whole if stop - start == total else store_excerpt(whole, start, stop)
            is_the_file = pcm == whole and entry.channel is None and not entry.embedded
            clips.append(
                Clip(
                    id=entry.name,
                    path=printable(str(entry.path if is_the_file else pcm)),
                    sha256=pcm.stem,
                    samples=stop - start,
                    reference=entry.reference,
                    language=entry.language or language,
                    cuts=find_cuts(pcm, max_seconds),
                )
            )
    return clips


@contextmanager
def _using_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReportError(f"Could not store audio in the cache, which PARAKEET_REPORT_CACHE moves: {error}") from error
