"""Warnings that follow from the measurements themselves."""

from collections.abc import Iterator

from reporting.analysis.accuracy import GROSS_WER, limits_of
from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.analysis.wer import labels_of
from reporting.analysis.wording import count, listing, number, percent
from reporting.config.choices import REFERENCE
from reporting.results.schema import Results

UNSTABLE_SCATTER = 0.10
UNSTABLE_TAIL = 1.5
CORPUS_SLOWDOWN = 3
# How the scheduler's warnings start, in every release.
_DISTURBANCES = ("The CPU was busy", "Another process was using the GPU")


def was_disturbed(results: Results) -> bool:
    return any(warning.startswith(_DISTURBANCES) for warning in results.warnings)


def warnings_of(overview: Overview) -> list[str]:
    """The run's, then the variants', each said once with all that it applies to."""
    owners: dict[str, list[str]] = {}
    for entry in overview.entries:
        for warning in dict.fromkeys([*entry.variant.warnings, *variant_warnings(entry)]):
            owners.setdefault(warning, []).append(entry.label)
    # The first release called the human text a reference too.
    general = dict.fromkeys(
        each.replace("reference transcript", "human transcript") for each in overview.results.warnings
    )
    return [*general, *(f"{listing(labels, len(labels))}: {warning}" for warning, labels in owners.items())]


def run_warnings(overview: Overview) -> Iterator[str]:
    results = overview.results
    heard = [entry for entry in overview.entries if entry.variant.transcripts and entry.variant.error is None]
    if overview.weights == "random" or not heard:
        return
    if alone := [entry.label for entry in heard if entry.reference is None]:
        which = f" for {listing(alone)}" * (len(alone) < len(heard))
        yield f"Agreement was not checked{which}: no sound fp32 variant ran. Add {REFERENCE} as the reference."
    for reference in overview.references:
        if not reference.is_eager:
            yield f"The reference is {reference.variant.name}, itself an export: {REFERENCE} did not run."
    if overview.weights != "real":
        return
    labelled, clips = len(labels_of(results.clips)), len(results.clips)
    if not labelled:
        yield "No clip has a human transcript, so there is no WER."
    elif labelled < clips:
        yield f"WER covers the {labelled:,} of {count(clips, 'clip')} with a human transcript."
    for reference in overview.references:
        if (reference.wer or 0) > GROSS_WER and limits_of(results).max_wer is None:
            yield f"The reference's own WER is {percent(reference.wer)}: check the human transcripts and the language."


def variant_warnings(entry: Entry) -> Iterator[str]:
    if (speed := entry.speed) is None:
        return
    if speed.processes < 2:
        yield "Timed in one process, so there is no interval. Raise `processes` and `repeats`."
    if speed.scatter > UNSTABLE_SCATTER:
        yield f"Unstable timings: samples scatter by {percent(speed.scatter, 0)} of their median."
    elif speed.p90 > UNSTABLE_TAIL * speed.time.value > 0:
        yield f"Unstable timings: p90 is {speed.p90 / speed.time.value:.1f} times the median."
    if speed.rtfx and entry.corpus_rtfx and speed.rtfx > CORPUS_SLOWDOWN * entry.corpus_rtfx:
        yield (
            f"Over the whole corpus it was {number(speed.rtfx / entry.corpus_rtfx)} times slower per second of audio "
            "than on the timed clip. Some runtimes tune or allocate again for each new length."
        )
