"""The way in to a run's audio. numpy and PyAV load late, so that `check` can do without them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from reporting.config.audio_sets import AudioSets, is_named_set, sets_of
from reporting.config.run import Params
from reporting.corpus import librispeech
from reporting.corpus.listing import list_sets, name_sets
from reporting.results.schema import Clip
from reporting.system.errors import BadInput, ReportError
from reporting.system.progress import Progress, Step, silent

# The length of the clip in upstream's published table.
TABLE_SECONDS = 7.2
MAX_NOISES = 50
_MAX_TALKERS = 200


@dataclass(frozen=True)
class Corpus:
    clips: list[Clip]
    """As recorded, and then their copies under each condition."""
    notes: list[str]
    """What was found and not used."""


def read_corpus(params: Params, progress: Progress = silent) -> Corpus:
    """All that a run transcribes."""
    from reporting.corpus.audio import pcm_path, speech_in

    with _using_cache():
        noises = _read_noise(params)
        corpus = _recorded(params, progress)
        _require_references(params, [clip.reference for clip in corpus.clips])
        for number, clip in enumerate(corpus.clips, 1):
            progress(Step("Finding speech", number, len(corpus.clips)))
            clip.speech = speech_in(pcm_path(clip))
        if params.conditions:
            corpus = _with_copies(corpus, params, noises, progress)
    for note in corpus.notes:
        progress(Step(f"note: {note}"))
    return corpus


def load_corpus(params: Params, progress: Progress = silent, audio: AudioSets | None = None) -> list[Clip]:
    """Only the recorded clips, with no speech spans. `audio` names others than the run's own."""
    if audio:
        whole = dict.fromkeys(["audio_split", "reference_column", "limit_minutes"])
        params = params.model_copy(update={"audio": audio, **whole})
    with _using_cache():
        return _recorded(params, progress).clips


def check_corpus(params: Params) -> list[str]:
    """Lines that say what the audio holds. It downloads nothing, and decodes only the recordings of noise."""
    sources = name_sets(sets_of(params.audio))
    local = {name: source for name, source in sources.items() if not source.startswith(librispeech.PREFIX)}
    lines = [librispeech.describe(source) for source in sources.values() if source.startswith(librispeech.PREFIX)]
    listings = list_sets(local, params, silent).values()
    if local == sources:
        _require_references(params, [entry.reference for each in listings for entry in each.entries.values()])
    for listing in listings:
        lines += [listing.summary(), *(f"note: {note}" for note in listing.notes)]
    _read_noise(params)
    return lines


def choose_timed(clips: list[Clip], count: int) -> list[str]:
    """The recorded clip nearest 7.2 s, then each time the one least like those in length. Windowed ones come last."""
    left = {clip.id: clip for clip in sorted(clips, key=lambda clip: clip.id) if not clip.condition}
    gaps = {name: -abs(clip.seconds - TABLE_SECONDS) for name, clip in left.items()}
    chosen: list[str] = []
    while left and len(chosen) < count:
        best = left.pop(max(left, key=lambda name: (not left[name].cuts, gaps[name])))
        for name, clip in left.items():
            gap = abs(clip.seconds - best.seconds)
            gaps[name] = min(gaps[name], gap) if chosen else gap
        chosen.append(best.id)
    return chosen


def _read_noise(params: Params) -> list[Clip]:
    if params.noise is None:
        return []
    from reporting.corpus.audio import is_silent, pcm_path

    if any(map(is_named_set, sets_of(params.noise))):
        raise BadInput("noise: name your own recordings of noise. To mix in speech, use the condition `babble`.")
    clips = load_corpus(Params(audio=params.noise, limit=MAX_NOISES, seed=params.seed, language="en"))
    if silent_files := [clip.path for clip in clips if is_silent(pcm_path(clip))]:
        raise BadInput(f"noise: {silent_files[0]} holds only digital silence, which cannot be mixed in at any level.")
    if not any(condition.name in ("noise", "no-speech") for condition in params.conditions):
        raise BadInput("noise: nothing would use it. Add `noise` or `no-speech` to `conditions`, or remove the key.")
    return clips


def _require_references(params: Params, references: list[str | None]) -> None:
    if params.accuracy.max_wer is not None and not any(references):
        raise BadInput(
            f"accuracy.max_wer is set, but no clip of {', '.join(sets_of(params.audio))} has a reference transcript, "
            "so WER cannot be measured. Add references, or remove the limit."
        )


def _recorded(params: Params, progress: Progress) -> Corpus:
    from reporting.corpus.clips import clips_of

    listings = list_sets(name_sets(sets_of(params.audio)), params, progress)
    notes = [note for listing in listings.values() for note in listing.notes]
    by_sound: dict[str, Clip] = {}
    repeats = []
    for name, listing in listings.items():
        for clip in clips_of(listing, params, progress):
            if len(listings) > 1:
                clip.id, clip.set = f"{name}:{clip.id}", name
            if (first := by_sound.setdefault(clip.sha256, clip)) is not clip:
                repeats.append(f"{clip.id}, which is {first.id} again")
                if clip.reference and not first.reference:
                    first.reference, first.language = clip.reference, clip.language
    if repeats:
        notes.append(f"Identical audio counts once. Left out: {len(repeats):,} of the clips, such as {repeats[0]}.")
    return Corpus(list(by_sound.values()), notes)


def _with_copies(corpus: Corpus, params: Params, noises: list[Clip], progress: Progress) -> Corpus:
    from reporting.corpus.copies import Copier

    talkers = sorted((clip for clip in corpus.clips if clip.speech), key=lambda clip: clip.sha256)[:_MAX_TALKERS]
    if len(talkers) < 3:
        talkers = load_corpus(Params())
    clips = {clip.sha256: clip for clip in corpus.clips}
    for copy in Copier(params, talkers, noises).copies(corpus.clips, progress):
        clips.setdefault(copy.sha256, copy)
    made = {clip.condition for clip in clips.values()}
    unmade = [f"`{each.name}` changes no clip, and is left out." for each in params.conditions if each.name not in made]
    return Corpus(list(clips.values()), corpus.notes + unmade)


@contextmanager
def _using_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReportError(f"Could not store audio in the cache, which PARAKEET_REPORT_CACHE moves: {error}") from error
