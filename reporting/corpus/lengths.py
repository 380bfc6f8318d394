"""How long a set's clips are, going by its manifest and by some of its recordings' headers."""

from reporting.corpus.entries import Entry, Problems
from reporting.corpus.layouts.parquet import as_files
from reporting.corpus.times import span_of
from reporting.results.schema import SAMPLE_RATE
from reporting.system.errors import BadInput

# Opening a recording takes about a millisecond, and a corpus may have millions.
MAX_OPENED = 300


def lengths_of(entries: list[Entry]) -> list[float | None]:
    """Seconds, where they are known. Raises BadInput for what a run would refuse."""
    from reporting.corpus.decode import read_headers

    lengths, problems = [entry.stated_seconds for entry in entries], Problems()
    # Rows from all over a Parquet file would mean reading all of it.
    step = 1 if entries[0].embedded else -(-len(entries) // MAX_OPENED)
    opened = range(0, len(entries), step)[:MAX_OPENED]
    with as_files([entries[at] for at in opened]) as filed:
        headers = read_headers(filed)
    for at, entry in zip(opened, filed, strict=True):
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
