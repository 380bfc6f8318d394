"""One variant against another, figure by figure, each against its `gate` threshold."""

from collections.abc import Iterator
from dataclasses import replace

from reporting.analysis.entries import Entry
from reporting.analysis.figures import CHANGED_WORDS, COLD_START, FIGURES, INVENTED_WORDS, TIME, WER, Gating
from reporting.analysis.findings import Delta
from reporting.analysis.wer import score
from reporting.measure.stats.intervals import Estimate
from reporting.measure.stats.race import time_ratio
from reporting.measure.stats.speed import Speed
from reporting.results.parameters import Gate


def deltas(base: Entry, new: Entry, gate: Gate, *, paired: bool) -> Iterator[Delta]:
    for figure in FIGURES:
        if not (gating := figure.gating) or (threshold := getattr(gate, gating.limit)) is None:
            continue
        is_of_words = figure.is_absolute
        if is_of_words and figure is not WER and not (base.words_are_checked and new.words_are_checked):
            continue
        if is_of_words or not (base.variant.simulated or new.variant.simulated):
            before, after = figure.read(base), figure.read(new)
            if figure is INVENTED_WORDS:
                before, after = _invented_in_shared_clips(base, new), _invented_in_shared_clips(new, base)
            delta = Delta("undecided", figure=figure, paired=paired, threshold=threshold, base=before, new=after)
            yield from _judged(delta, gating, base, new, claimed=figure is WER and "wer" in gate.prove)
    if not paired and base.words_are_checked and new.words_are_checked:
        yield from _changed_words(base, new)


def _invented_in_shared_clips(entry: Entry, other: Entry) -> int | None:
    """A count grows with the speech, and two variants that stopped early may have heard different amounts."""
    shared = {clip.sha256 for clip in other.results.clips if clip.id in other.invented_words}
    clips = [clip.id for clip in entry.results.clips if clip.id in entry.invented_words and clip.sha256 in shared]
    return sum(len(entry.invented_words[clip]) for clip in clips) if clips else None


def _judged(delta: Delta, gating: Gating, base: Entry, new: Entry, claimed: bool) -> Iterator[Delta]:
    figure, before, after = delta.figure, delta.base, delta.new
    if before is None or after is None:
        # Against the eager model, which has no file and no GPU of its own, only some figures exist.
        alike = (base.is_eager, base.place) == (new.is_eager, new.place)
        if gating.expected or claimed or (before != after and alike and not gating.optional):
            yield replace(delta, note="absent")
    elif gating.scores:
        for group in (group for group in new.groups if group.kind != "condition"):
            rise, rate = new.rise_in(group, base, gating.scores), new.rate_in(group, gating.scores(new))
            if rise is None or rate is None:
                if claimed or group.kind == "all":
                    yield replace(delta, group=group, base=None, new=None, note="absent")
                continue
            part = replace(delta, group=group, base=rate.value - rise.value, new=rate.value, rate=rise)
            if claimed or (group.kind != "all" and rise.estimate.above(delta.threshold)):
                outcome = rise.estimate.at_most(delta.threshold)
                yield replace(part, change=rise.estimate, outcome=outcome, rule="interval")
            elif group.kind == "all":
                outcome, rule = rise.by_count(delta.threshold, new.settings.accuracy.floor_words)
                change = rise.estimate if rule == "interval" else Estimate.exact(rise.value)
                yield replace(part, change=change, outcome=outcome, rule=rule)
    elif figure in (TIME, COLD_START) and _spoilt(base, new, delta.paired):
        yield replace(delta, note="busy")
    elif figure is TIME and base.speed and new.speed:
        yield _times(delta, base.speed, new.speed)
    elif figure.is_absolute or before:
        change = Estimate.exact(after - before if figure.is_absolute else after / before - 1)
        yield replace(delta, change=change, outcome=change.at_most(delta.threshold))


def _spoilt(base: Entry, new: Entry, paired: bool) -> bool:
    """A busy CPU slows two variants alike only if they take turns in the same kind of runtime."""
    alike = paired and (base.variant.backend, base.place) == (new.variant.backend, new.place)
    return (base.busy or new.busy) and not alike and base.variant.timings != new.variant.timings


def _times(delta: Delta, base: Speed, new: Speed) -> Delta:
    if base.cold != new.cold:
        return replace(delta, note="cold and warm")
    rise = time_ratio(new, base, paired=delta.paired) - 1
    return replace(delta, change=rise, outcome=rise.at_most(delta.threshold), note="cold" if new.cold else "")


def _changed_words(base: Entry, new: Entry) -> Iterator[Delta]:
    """Where no human transcript exists, only the base run can show that a new run's reference has broken too."""
    before = {clip.sha256: base.variant.transcripts.get(clip.id) for clip in base.recorded.clips}
    whole, limits = new.recorded, new.settings.accuracy
    unlabelled = (clip for clip in whole.clips if clip.id not in new.labelled)
    expected = {clip.id: text for clip in unlabelled if (text := before.get(clip.sha256)) is not None}
    if rate := new.rate_in(whole, score(whole.clips, expected, new.variant.transcripts)):
        outcome, rule = rate.by_count(limits.max_disagreement, limits.floor_words)
        yield Delta(
            outcome,
            figure=CHANGED_WORDS,
            paired=False,
            threshold=limits.max_disagreement,
            base=0.0,
            new=rate.value,
            change=Estimate.exact(rate.value),
            rate=rate,
            rule=rule,
        )
