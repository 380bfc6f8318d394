"""From the `audio` parameter to decoded, windowed clips. numpy and PyAV load late, since `check` needs neither."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from reporting.config.audio_sets import Audio, sets_of
from reporting.config.locations import absolute
from reporting.corpus import librispeech
from reporting.corpus.entries import MAX_CLIPS, Entry, Problems, choose_subset, identify, printable
from reporting.corpus.folders import file_entries, folder_entries
from reporting.corpus.manifests import JSON_SUFFIXES, TABLE_SUFFIXES, manifest_entries
from reporting.corpus.sets import name_sets
from reporting.errors import BadInput, ReportError
from reporting.params import Params
from reporting.process.progress import Progress, Step, silent
from reporting.results import SAMPLE_RATE, Clip

SAMPLE = Path(__file__).parent / "sample" / "clips.jsonl"
MIN_SECONDS = 0.1
# The length of the clip in upstream's published table.
TABLE_SECONDS = 7.2


def check_corpus(params: Params) -> None:
    """Lists the corpus and finds its files, with no download or decoding."""
    references: list[str | None] = []
    for source in name_sets(sets_of(params.audio)).values():
        if source.startswith(librispeech.PREFIX):
            references.append(librispeech.set_name(source))
        else:
            references += [entry.reference for entry in _chosen(source, params, silent).values()]
    require_references(params, references)


def require_references(params: Params, references: Iterable[str | None]) -> None:
    if params.accuracy.max_wer is not None and not any(references):
        raise BadInput(
            f"accuracy.max_wer is set, but no clip of {', '.join(sets_of(params.audio))} has a reference transcript, "
            "so WER cannot be measured. Add references, or remove the limit."
        )


def load_corpus(params: Params, progress: Progress = silent, audio: Audio | None = None) -> list[Clip]:
    """The clips of `audio`, which is the run's own unless another is given."""
    from reporting.corpus.audio import decode_to_cache, remove_abandoned

    sources = name_sets(sets_of(audio or params.audio))
    with _using_cache():
        listed = [
            (set_name if len(sources) > 1 else "", name, entry)
            for set_name, source in sources.items()
            for name, entry in _chosen(source, params, progress).items()
        ]
        _check_headers([entry for _, _, entry in listed])
        remove_abandoned()
        decoded: dict[Path, Path] = {}
        clips = []
        for number, (set_name, name, entry) in enumerate(listed, 1):
            progress(Step("Reading audio", number, len(listed)))
            try:
                decoded[entry.path] = decoded.get(entry.path) or decode_to_cache(entry.path)
                clip = _clip(name, entry, decoded[entry.path], params.max_seconds, params.language)
            except BadInput as error:
                raise BadInput(printable(f"{entry.origin}{error}")) from error
            clips.append(replace(clip, id=f"{set_name}:{name}", set=set_name) if set_name else clip)
        return clips


def clip_from_file(path: Path, max_seconds: float) -> Clip:
    from reporting.corpus.audio import decode_to_cache

    entry = Entry(absolute(path))
    _check_headers([entry])
    with _using_cache():
        return _clip(printable(entry.path.stem), entry, decode_to_cache(entry.path), max_seconds, "en")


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


def _chosen(source: str, params: Params, progress: Progress) -> dict[str, Entry]:
    return choose_subset(identify(_list(source, progress)), params.limit, params.seed)


def _list(audio: str, progress: Progress) -> list[Entry]:
    if audio.startswith(librispeech.PREFIX):
        source = librispeech.fetch_set(librispeech.set_name(audio), progress)
    else:
        source = SAMPLE if audio == "sample" else absolute(audio)
    if source.is_dir():
        found = folder_entries(source)
    elif not source.exists():
        raise BadInput(f"{source} does not exist.")
    elif source.suffix.lower() in JSON_SUFFIXES + TABLE_SUFFIXES:
        found = manifest_entries(source)
    else:
        found = file_entries(source)
    entries = list(islice(found, MAX_CLIPS + 1))
    if not entries:
        raise BadInput(f"{source} holds no recordings.")
    if len(entries) > MAX_CLIPS:
        raise BadInput(f"{source} holds more than the limit of {MAX_CLIPS:,} clips.")
    return entries


def _check_headers(entries: list[Entry]) -> None:
    """Most bad files show in their header, so they are all named before the slow decoding starts."""
    from reporting.corpus.decode import check_header

    problems = Problems()
    for entry in {entry.path: entry for entry in entries}.values():
        try:
            check_header(entry.path)
        except BadInput as error:
            problems.add(f"{entry.origin}{error}")
    problems.refuse()


def _clip(name: str, entry: Entry, pcm: Path, max_seconds: float, language: str) -> Clip:
    from reporting.corpus.audio import count_samples, store_excerpt
    from reporting.corpus.windows import find_cuts

    total = count_samples(pcm)
    start = round((entry.offset or 0) * SAMPLE_RATE)
    stop = start + round(entry.duration * SAMPLE_RATE) if entry.duration else total
    # Manifests round their durations, so an excerpt may end a little late.
    if start > total or stop > total + SAMPLE_RATE // 2:
        raise BadInput(f"offset and duration reach past the end of {entry.path}, at {total / SAMPLE_RATE:.2f} s.")
    samples = min(stop, total) - start
    if samples < MIN_SECONDS * SAMPLE_RATE:
        raise BadInput(f"{entry.path} gives {samples / SAMPLE_RATE:g} s of audio. The minimum is {MIN_SECONDS} s.")
    playable = entry.path
    if samples < total:
        playable = pcm = store_excerpt(pcm, start, start + samples)
    return Clip(
        id=name,
        path=printable(str(playable)),
        sha256=pcm.stem,
        samples=samples,
        reference=entry.reference,
        language=entry.language or language,
        cuts=find_cuts(pcm, max_seconds),
    )


@contextmanager
def _using_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReportError(f"Could not store audio in the cache, which PARAKEET_REPORT_CACHE moves: {error}") from error
