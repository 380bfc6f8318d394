"""One variant's checks: that it was measured, what it heard, and how it stands against its `base`.

A limit left at its default is a test for breakage. A limit that the user sets is a claim to be proven, by its
interval, in each language and set.
"""

from collections.abc import Iterator
from typing import Literal

from reporting.analysis.deltas import deltas
from reporting.analysis.entries import Entry
from reporting.analysis.findings import Faults, Finding, Limit, Measure, Measured, Recorded, Unchecked, Ungated
from reporting.analysis.groups import Group
from reporting.analysis.rates import Rate
from reporting.analysis.wer import normalise
from reporting.measure.stats.race import took_turns

GROSS_WER = 0.5
"""Beyond this the model, the audio or the human transcripts are broken, whatever the reference does."""
_CLAIMS: dict[str, Measure] = {"max_wer": "wer", "max_wer_increase": "wer_increase", "max_disagreement": "disagreement"}


def findings_of(entry: Entry) -> list[Finding]:
    first = _measurement(entry)
    if first.outcome != "holds":
        return [first]
    return [first, *_faults(entry), *_breakage(entry), *_claims(entry), *_gate(entry)]


def _measurement(entry: Entry) -> Measured:
    results, variant = entry.results, entry.variant
    if variant.error is not None or variant.status == "skipped":
        # What stopped the run is one failure, and not one more for each variant that it kept from running.
        if results.failure and variant.status == "skipped":
            return Measured("undecided", "stopped", variant.error or "")
        if variant.status == "skipped":
            return Measured("undecided", "skipped", variant.error or "")
        return Measured("fails", "crashed", variant.error or "")
    # A run that stops once it has decided leaves clips unheard.
    deciding = entry.settings.decide_seconds is not None and bool(variant.transcripts)
    if entry.speed is None and not variant.simulated:
        return Measured("undecided", "untimed")
    unheard = sum(clip.id not in variant.transcripts for clip in results.clips)
    if unheard and entry.weights != "random" and not deciding:
        return Measured("undecided", "unheard", unheard=unheard)
    return Measured("holds", "measured")


def gross_wer(entry: Entry) -> Limit | None:
    rate = entry.rate_in(entry.recorded, entry.labelled)
    applies = (entry.settings.accuracy.max_wer or 0) < GROSS_WER
    return _by_count(entry, "wer", rate, GROSS_WER) if rate and applies else None


def _faults(entry: Entry) -> Iterator[Faults]:
    def found(kind: Literal["non-finite", "repeat", "order", "empty"], clips: list[str]) -> Faults:
        return Faults("fails" if clips else "holds", kind, list(dict.fromkeys(clips)))

    variant = entry.variant
    if variant.outputs_checked:
        yield found("non-finite", variant.non_finite_clips)
    if entry.weights != "random":
        after_long = any(change.phase == "order" for change in variant.changes)
        yield found("order" if after_long else "repeat", [change.clip for change in variant.changes])
    if entry.words_are_checked and entry.reference and not entry.is_reference:
        expected = entry.reference.variant.transcripts
        blank = {clip for clip, text in variant.transcripts.items() if not text.strip()}
        empty = [clip for clip in entry.recorded.clips if clip.id in blank and clip.reference != ""]
        yield found("empty", [clip.id for clip in empty if normalise(expected.get(clip.id, ""), clip.language)])


def _breakage(entry: Entry) -> Iterator[Finding]:
    limits, whole = entry.settings.accuracy, entry.recorded
    compared = entry.reference is not None and not entry.is_reference
    if not entry.words_are_checked:
        differing = entry.rate_in(whole, entry.agreement) if entry.computes_in_fp32 and entry.options.edit else None
        if differing and differing.by_count(limits.max_disagreement, limits.floor_words)[0] != "holds":
            yield Unchecked("undecided", "edited stand-in")
        return
    if gross := gross_wer(entry):
        yield gross
    elif entry.weights == "real":
        if not any(not clip.condition for clip in entry.evidence):
            yield Unchecked("undecided", "calibration")
        elif not entry.labelled and not (entry.reference and entry.reference.is_eager):
            # Two exports that agree may share a fault.
            yield Unchecked("undecided", "no reference")
        elif any(entry.lost_speech.values()) and not any(map(str.strip, entry.variant.transcripts.values())):
            yield Unchecked("undecided", "all lost")
    for key in ("max_wer_increase", "max_disagreement") if compared else ():
        measure, limit = _CLAIMS[key], getattr(limits, key)
        if key in limits.prove:
            continue
        if rate := _rate(entry, measure, whole):
            yield _by_count(entry, measure, rate, limit)
        # Pooling may hide a language or set, but a small one fails only where its loss is shown.
        for group in _recorded_groups(entry)[1:]:
            if (rate := _rate(entry, measure, group)) and rate.estimate.above(limit):
                yield Limit("fails", measure, group, rate, limit, "interval")


def _claims(entry: Entry) -> Iterator[Finding]:
    limits = entry.settings.accuracy
    for key in limits.prove:
        measure, limit = _CLAIMS[key], getattr(limits, key)
        if measure != "wer" and entry.is_reference and entry.is_eager:
            continue
        for group in _recorded_groups(entry):
            if entry.words_are_checked and (rate := _rate(entry, measure, group)):
                yield Limit(rate.estimate.at_most(limit), measure, group, rate, limit, "interval")
            elif entry.weights != "real":
                yield Unchecked("undecided", "stand-in", (measure, group))
            else:
                alone = measure != "wer" and (entry.reference is None or entry.is_reference)
                yield Unchecked("undecided", "no reference" if alone else "no words", (measure, group))


def _gate(entry: Entry) -> Iterator[Finding]:
    variant, base = entry.variant, entry.base
    if not (name := entry.options.base):
        return
    if variant.base_checks and (base is None or base.variant.run != variant.run):
        yield from (Recorded(check.outcome, check) for check in variant.base_checks)
    elif base is None or base.variant.error is not None:
        yield Ungated("undecided", name, "unmeasured")
    elif not took_turns(base.variant, variant):
        yield Ungated("undecided", name, "elsewhere")
    else:
        yield from deltas(base, entry, entry.settings.gate, paired=True)


def _recorded_groups(entry: Entry) -> list[Group]:
    return [group for group in entry.groups if group.kind != "condition"]


def _rate(entry: Entry, measure: Measure, group: Group) -> Rate | None:
    if measure == "wer_increase":
        return entry.wer_rise_in(group)
    return entry.rate_in(group, entry.labelled if measure == "wer" else entry.agreement)


def _by_count(entry: Entry, measure: Measure, rate: Rate, limit: float) -> Limit:
    outcome, rule = rate.by_count(limit, entry.settings.accuracy.floor_words)
    return Limit(outcome, measure, entry.recorded, rate, limit, rule)
