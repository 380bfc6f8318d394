"""What `check` says about a run's audio: how many clips, hours and references, and what is not used."""

from collections.abc import Iterable

from reporting.config.audio_sets import sets_of
from reporting.config.run import Params
from reporting.corpus import librispeech
from reporting.corpus.entries import Entry, Problems, printable
from reporting.corpus.layouts.parquet import as_files
from reporting.corpus.listing import Listing, list_sets, name_sets
from reporting.corpus.times import span_of
from reporting.results.schema import SAMPLE_RATE
from reporting.system.errors import BadInput
from reporting.system.progress import silent

# Opening a recording takes about a millisecond, and a corpus may have millions.
MAX_OPENED = 300


def check_corpus(params: Params) -> list[str]:
    """Lines for the user. It downloads and decodes nothing."""
    sources = name_sets(sets_of(params.audio))
    downloads = [librispeech.set_name(source) for source in sources.values() if source.startswith(librispeech.PREFIX)]
    local = {name: source for name, source in sources.items() if not source.startswith(librispeech.PREFIX)}
    listings = list_sets(local, params, silent).values()
    if not downloads:
        require_references(params, (entry.reference for each in listings for entry in each.entries.values()))
    lines = [
        f"{librispeech.PREFIX}{name}: downloaded on first use, with a reference for each clip." for name in downloads
    ]
    for listing in listings:
        lines += [_summary(listing), *(f"note: {note}" for note in listing.notes)]
    return lines


def require_references(params: Params, references: Iterable[str | None]) -> None:
    if params.accuracy.max_wer is not None and not any(references):
        raise BadInput(
            f"accuracy.max_wer is set, but no clip of {', '.join(sets_of(params.audio))} has a reference transcript, "
            "so WER cannot be measured. Add references, or remove the limit."
        )


def _summary(listing: Listing) -> str:
    entries = list(listing.entries.values())
    lengths = [entry.stated_seconds for entry in entries]
    # The bundled sample is known to be sound, and opening it would import the decoder.
    opened = range(0) if listing.source == "sample" else _spread(entries)
    for at, seconds_opened in zip(opened, _lengths([entries[at] for at in opened]) if opened else [], strict=True):
        lengths[at] = seconds_opened or lengths[at]
    known = [length for length in lengths if length]
    seconds = sum(known) / len(known) * len(entries) if known else 0
    time = f"{seconds / 3600:,.2f} hours" + (f" ({seconds:.1f} s)" if seconds < 360 else "")
    if len(known) < len(entries):
        time = f"about {time}, going by {len(known):,} of them" if known else "of unknown length"
    chosen = f" of {listing.total:,}" if listing.total > len(entries) else ""
    layout = f" ({', '.join(listing.layouts)})" if listing.layouts else ""
    references = sum(entry.reference is not None for entry in entries)
    return printable(
        f"{listing.source}{layout}: {len(entries):,}{chosen} clip{'s' * (listing.total != 1)}, {time}, "
        f"{references:,} with a reference."
    )


def _spread(entries: list[Entry]) -> range:
    """Rows from all over a Parquet file would mean reading all of it."""
    step = 1 if entries[0].embedded else -(-len(entries) // MAX_OPENED)
    return range(0, len(entries), step)[:MAX_OPENED]


def _lengths(entries: list[Entry]) -> list[float]:
    """Seconds, by the recordings' headers, or 0. Raises BadInput for what a run would refuse."""
    from reporting.corpus.decode import read_headers

    lengths, problems = [0.0] * len(entries), Problems()
    with as_files(entries) as filed:
        headers = read_headers(filed)
    for at, entry in enumerate(filed):
        header = headers[entry.path]
        try:
            if header.seconds:
                start, stop = span_of(entry, round(header.seconds * SAMPLE_RATE), header.rate)
                lengths[at] = (stop - start) / SAMPLE_RATE
        except BadInput as error:
            # Other formats' headers may only estimate the length.
            if header.exact:
                problems.add(f"{entry.origin}{error}")
    problems.refuse()
    return lengths
