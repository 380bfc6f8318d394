"""Warnings that follow from the measurements themselves."""

from collections.abc import Iterator

from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.config.choices import REFERENCE
from reporting.present.wording import count, listing, number, percent

UNSTABLE_SCATTER = 0.10
UNSTABLE_TAIL = 1.5
CORPUS_SLOWDOWN = 3


def warnings_of(overview: Overview) -> list[str]:
    """The run's, then the variants', each said once with all that it applies to."""
    owners: dict[str, list[str]] = {}
    for entry in overview.entries:
        for warning in dict.fromkeys([*entry.variant.warnings, *variant_warnings(entry)]):
            owners.setdefault(warning, []).append(entry.label)
    general = dict.fromkeys(overview.results.warnings)
    return [*general, *(f"{listing(labels, len(labels))}: {warning}" for warning, labels in owners.items())]


def run_warnings(overview: Overview) -> Iterator[str]:
    heard = [entry for entry in overview.entries if entry.variant.transcripts and entry.variant.error is None]
    if overview.weights == "random" or not heard:
        return
    if alone := [entry.label for entry in heard if entry.reference is None]:
        which = f" for {listing(alone)}" if len(alone) < len(heard) else ""
        yield f"Agreement was not checked{which}: no sound fp32 variant ran. Add {REFERENCE} as the reference."
    for reference in overview.references:
        if not reference.is_eager:
            yield f"The reference is {reference.variant.name}, itself an export: {REFERENCE} did not run."
    if overview.weights != "real":
        return
    recorded = overview.groups[0].clips
    labelled, clips = sum(clip.reference is not None for clip in recorded), len(recorded)
    if not labelled:
        yield "No clip has a human transcript, so there is no WER."
    elif labelled < clips:
        yield f"WER covers the {labelled:,} of {count(clips, 'clip')} with a human transcript."


def variant_warnings(entry: Entry) -> Iterator[str]:
    if (speed := entry.speed) is None:
        return
    if any(process.gpu_shared for process in entry.variant.processes):
        yield "Another process had the GPU open, as a desktop always does."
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
