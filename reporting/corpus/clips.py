"""Decodes a listed set into the clips that results describe."""

import math
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from reporting.config.audio_sets import is_named_set
from reporting.config.run import Params
from reporting.corpus.audio import (
    count_samples,
    decode_to_cache,
    pcm_path,
    read_samples,
    remove_abandoned,
    store_excerpt,
)
from reporting.corpus.decode import read_headers
from reporting.corpus.entries import ListedClip, encodable
from reporting.corpus.languages import detect_languages
from reporting.corpus.layouts.parquet import as_files
from reporting.corpus.listing import Listing, seeded_rank
from reporting.corpus.times import span_of
from reporting.parakeet.transcriber.windows import windows
from reporting.results.schema import SAMPLE_RATE, Clip
from reporting.system.errors import BadInput
from reporting.system.progress import Progress, Step


def clip_of(pcm: Path, max_seconds: float) -> Clip:
    """Divided where the transcriber would divide it, so that a run scores the windows that an app gets."""
    total, longest = count_samples(pcm), int(max_seconds * SAMPLE_RATE)
    blocks = (read_samples(pcm, start, min(start + longest, total)) for start in range(0, total, longest))
    seams = [(window.cut, window.overlap) for window in windows(blocks, longest)][:-1]
    cuts, overlaps = [cut for cut, _ in seams], [overlap for _, overlap in seams]
    return Clip(id="", path=str(pcm), sha256=pcm.stem, samples=total, cuts=cuts, overlaps=overlaps)


def clips_of(listing: Listing, params: Params, progress: Progress) -> list[Clip]:
    clips, public = _decode(listing.entries, params.max_seconds, progress), is_named_set(listing.source)
    # The product's own sets are all in English.
    default = params.language or ("en" if public else None)
    stated = [entry.language or default for entry in listing.entries.values()]
    detected = iter(detect_languages([clip.reference for clip, code in zip(clips, stated, strict=True) if not code]))
    for clip, code in zip(clips, stated, strict=True):
        clip.language, clip.public = code or next(detected), public
    if params.decide_seconds is None:
        return clips
    return [part for clip in clips for part in _windows_of(clip, params)]


def _windows_of(clip: Clip, params: Params) -> list[Clip]:
    """A long, unlabelled recording as clips that can be transcribed in any order, each evidence of its own."""
    if clip.reference or not clip.cuts:
        return [clip]
    spans = sorted(
        pairwise([0, *clip.cuts, clip.samples]), key=lambda span: seeded_rank(params.seed, f"{clip.id}:{span}")
    )
    if params.limit_minutes:
        spans = spans[: math.ceil(len(spans) * params.limit_minutes * 60 / clip.seconds)]
    return [
        replace(
            clip_of(store_excerpt(pcm_path(clip), start, stop), params.max_seconds),
            id=f"{clip.id}@{start / SAMPLE_RATE:.2f}s",
            language=clip.language,
            public=clip.public,
        )
        for start, stop in sorted(spans)
    ]


def _decode(listed: dict[str, ListedClip], max_seconds: float, progress: Progress) -> list[Clip]:
    remove_abandoned()
    decoded: dict[tuple[Path, int | None], Path] = {}
    clips: list[Clip] = []
    with as_files(list(listed.values())) as entries:
        headers = read_headers(entries)
        for name, entry in zip(listed, entries, strict=True):
            progress(Step("Reading audio", len(clips) + 1, len(entries)))
            try:
                sound = entry.path, entry.channel
                whole = decoded[sound] = decoded.get(sound) or decode_to_cache(*sound)
                start, stop = span_of(entry, total := count_samples(whole), headers[entry.path].rate)
            except BadInput as error:
                raise BadInput(encodable(f"{entry.origin}{error}")) from error
            clip = clip_of(whole if stop - start == total else store_excerpt(whole, start, stop), max_seconds)
            clip.id, clip.reference = name, entry.reference
            if stop - start == total and entry.channel is None and not entry.embedded:
                clip.path = encodable(str(entry.path))
            clips.append(clip)
    return clips
