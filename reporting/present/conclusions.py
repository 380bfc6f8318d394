"""What a run shows besides its verdict: how much speech that rests on, and which variant is fastest."""

from collections.abc import Iterator

from reporting.analysis.decision import Decision
from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.analysis.ranking import Ranking
from reporting.present.wording import count, disturbance, group_name, listing, milliseconds, number, percent

# One pass over a corpus is noisy, so only a large gap is worth the first line.
CORPUS_GAP = 2


def speech_heard(overview: Overview) -> str:
    """How much speech the checks rest on. A run that stops early scores some variants on less."""
    words = [
        max(found)
        for entry in overview.entries
        if (
            found := [
                r.words for each in (entry.labelled, entry.agreement) if (r := entry.rate_in(entry.recorded, each))
            ]
        )
    ]
    if not words or overview.weights != "real":
        return ""
    least, most = min(words), max(words)
    return f"{least:,} to {most:,} words" if least < 0.9 * most else count(least, "word")


def speech_sentences(overview: Overview) -> Iterator[str]:
    if heard := speech_heard(overview):
        kinds = [group.kind for group in overview.groups]
        spread = [count(kinds.count(kind), kind) for kind in ("language", "set") if kind in kinds]
        yield f"Accuracy rests on {heard}, in {listing(spread)}." if spread else f"Accuracy rests on {heard}."
    yield from _speech_doubts(overview, overview.entries)


def speed_sentences(decision: Decision) -> Iterator[str]:
    overview = decision.overview
    if not overview.timed:
        return
    if overview.results.failure:
        yield "No winner, since the run did not finish."
    elif overview.weights != "real":
        yield "No winner, since these are not the real weights."
    elif not decision.rankings:
        on_software = any(entry.software and entry.outcome != "fails" for entry in overview.entries)
        yield "No winner: a software renderer's times say nothing of a GPU." if on_software else "No winner."
    for ranking in decision.rankings:
        yield f"On {ranking.leader.place}: {_standing(ranking)}" if decision.rankings[1:] else _standing(ranking)
        yield from _corpus_upset(ranking)


def doubts(decision: Decision) -> Iterator[str]:
    """Those of the sentences above that belong on the first screen."""
    picked = [pick.entry for pick in decision.picks]
    yield from _speech_doubts(decision.overview, picked or decision.overview.entries)
    for ranking in decision.rankings:
        unclear = ranking.placed("undecided")
        if ranking.busy or not picked or (unclear and ranking.leader in picked):
            yield _standing(ranking)
        yield from _corpus_upset(ranking)


def _speech_doubts(overview: Overview, suspects: list[Entry]) -> Iterator[str]:
    heard = [entry for entry in overview.entries if entry.variant.transcripts and entry.variant.error is None]
    if unchecked := [entry.label for entry in heard if not entry.words_are_checked and entry.outcome == "holds"]:
        yield f"The words of {listing(unchecked)} were not checked: only fp32 has to agree on a stand-in model."
    yield from _hidden_loss(overview, suspects)
    for reference in overview.references:
        if clips := [clip for clip, spans in reference.lost_speech.items() if spans]:
            yield f"The model itself gave no words for some speech in {listing(clips, 2)}."


def _hidden_loss(overview: Overview, suspects: list[Entry]) -> Iterator[str]:
    """The largest loss in one language or set that is beyond the limit, but on too few words to be sure."""
    losses = [
        (rise, rate, group, entry)
        for entry in suspects
        for group in overview.groups
        if group.kind in ("language", "set") and entry.outcome != "fails"
        if (rise := entry.wer_rise_in(group)) and (rate := entry.rate_in(group, entry.labelled))
        if rise.errors > 1 and rise.value > overview.settings.accuracy.max_wer_increase
    ]
    if losses:
        rise, rate, group, entry = max(losses, key=lambda loss: (loss[0].estimate.above(0), loss[0].value))
        yield (
            f"In {group_name(group)}, {entry.label} raises WER from {percent(rate.value - rise.value)} to "
            f"{percent(rate.value)}, but {count(rise.words, 'word')} cannot confirm so large a loss."
        )


def _standing(ranking: Ranking) -> str:
    if ranking.busy:
        led = f", though {ranking.leader.label} was fastest in every round"
        led = led if ranking.rivals and ranking.led_every_round else ""
        _, cause, remedy = disturbance([ranking.leader, *(rival.entry for rival in ranking.rivals)])
        return f"{cause}, so there is no winner{led}. {remedy}"
    name, time = ranking.leader.label, milliseconds(ranking.speed.time.value)
    time = f"{time} cold" if ranking.speed.cold else time
    if not ranking.rivals:
        return f"{name} is the only contender, at {time}."
    if unclear := ranking.placed("undecided"):
        cause = "one process cannot" if ranking.speed.processes < 2 else "the timings are too noisy to"
        return f"{name} had the lowest time, {time}, but {cause} tell it from {_names(unclear)}."
    if tied := ranking.placed("tied"):
        return f"{_names([ranking.leader, *tied])} tie as the fastest, within {ranking.tolerance:.0%} of {time}."
    second = ranking.rivals[0]
    return f"{name} wins at {time}, {number(second.ratio.value)}× as fast as the next, {second.entry.label}."


def _corpus_upset(ranking: Ranking) -> Iterator[str]:
    front = [ranking.leader, *(rival.entry for rival in ranking.rivals if rival.ratio.value <= 1 + ranking.tolerance)]
    rates = {e: e.corpus_rtfx for e in (ranking.leader, *(r.entry for r in ranking.rivals)) if e.corpus_rtfx}
    if not ranking.busy and (timed := [entry for entry in front if entry in rates]):
        slow, quick = min(timed, key=rates.__getitem__), max(rates, key=rates.__getitem__)
        if (gap := rates[quick] / rates[slow]) >= CORPUS_GAP:
            yield f"Over the whole corpus, though, {slow.label} took {number(gap)}× as long as {quick.label}."


def _names(entries: list[Entry]) -> str:
    return listing([entry.label for entry in entries], 4)
