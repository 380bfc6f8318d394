"""The sentences that follow a verdict's reason: how much speech it rests on, which is fastest, and what to ship."""

from reporting.analysis.accuracy import limits_of, words_are_checked
from reporting.analysis.caveats import was_disturbed
from reporting.analysis.entries import Entry
from reporting.analysis.overview import Overview
from reporting.analysis.ranking import Candidate, Ranking, candidates, contests, error_rate, rank, rankings
from reporting.analysis.rates import groups_of, rate_in, rise_in
from reporting.analysis.wording import count, listing, megabytes, milliseconds, number, percent, sentence

# One pass over a corpus is noisy, so only a large gap is worth the first line.
CORPUS_GAP = 2


def speech_sentence(overview: Overview) -> str:
    heard = [entry for entry in overview.entries if entry.variant.transcripts and entry.variant.error is None]
    if unchecked := [entry.label for entry in heard if not words_are_checked(entry)]:
        return f"The words of {listing(unchecked)} were not checked, since a stand-in's change with any rounding."
    scores = [scored for entry in heard for scored in (entry.labelled, entry.agreement) if scored]
    if overview.weights != "real" or not scores:
        return ""
    scored = max(scores, key=lambda each: len(each.by_clip))
    kinds = [group.kind for group in groups_of(overview.results.clips)]
    spread = " and ".join(count(kinds.count(kind), kind) for kind in ("language", "set") if kind in kinds)
    speech = f"{count(scored.total.words, 'word')} in {count(len(scored.by_clip), 'clip')}" + f" ({spread})" * bool(
        spread
    )
    if limits_of(overview.results).prove:
        return f"Accuracy rests on {speech}."
    return f"Accuracy was tested for breakage only, on {speech}.{_hidden_loss(overview)}"


def speed_sentence(overview: Overview) -> str:
    if not overview.timed:
        return ""
    if overview.results.failure:
        return "No winner, since the run did not finish."
    if overview.weights != "real":
        return "No winner, since these are not the real weights."
    if not (found := rankings(overview)):
        on_software = any(entry.software and entry.outcome != "fails" for entry in overview.entries)
        return "No winner: a software renderer's times say nothing of a GPU." if on_software else "No winner."
    places = [f"On {ranking.leader.place}, " * (len(found) > 1) for ranking in found]
    said = " ".join(f"{place}{_standing(each)}{_corpus_upset(each)}" for place, each in zip(places, found, strict=True))
    return said + " Other processes were using the machine, so expect other times when it is idle." * was_disturbed(
        overview.results
    )


def shipping_sentence(overview: Overview) -> str:
    fields = [] if overview.results.failure else [found for field in contests(overview) if (found := candidates(field))]
    said = " ".join(f"On {found[0].entry.place}: " * (len(fields) > 1) + advice(found) for found in fields)
    return said and said + _between_models(overview.references)


def _between_models(references: list[Entry]) -> str:
    """An export of a far worse model is within its budget too."""
    if len(references) < 2:
        return ""
    rates = [f"{percent(each.wer)} for {each.model.name}" for each in references if each.model and each.wer is not None]
    between = f"In fp32, WER is {listing(rates)}." if rates else "Comparing the models needs human transcripts."
    return f" The budget compares each export with its own model only. {between}"


def advice(found: list[Candidate]) -> str:
    """`found` is fastest first."""
    proven = [each.entry for each in found if each.outcome == "holds"]
    budget = f"the accuracy budget of {limits_of(found[0].entry.results).budget * 100:g} points"
    if not proven:
        nearest = next((each for each in found if each.outcome == "undecided"), found[0])
        yet = " yet" * (nearest.outcome == "undecided")
        return f"No export can be recommended{yet}. {nearest.entry.label} {_obstacle(nearest, budget)}"
    ranking = rank(proven)
    best, level = ranking.leader, [rival.entry.label for rival in ranking.rivals if rival.place != "slower"]
    measure = "disagreement" if best.wer is None else "WER"
    figures = [milliseconds(ranking.speed.time.value), megabytes(best.variant.size_bytes)]
    said = f"Recommended: {best.label} ({', '.join(figures)}, {measure} {percent(error_rate(best))}). "
    said += f"It is the fastest export proven within {budget}."
    said += f" It has no clear lead over {listing(level)}." * bool(level)
    if found[0].entry is best:
        return said
    return f"{said} {found[0].entry.label} took less time, but it {_obstacle(found[0], 'that budget')}"


def _obstacle(candidate: Candidate, budget: str) -> str:
    check = candidate.deciding
    if check.name != "budget":
        return f"has an undecided check, {check.name}."
    if check.outcome == "fails":
        return f"is beyond {budget}. {sentence(check.detail)}"
    return f"is not proven within {budget}. {check.remedy}"


def _hidden_loss(overview: Overview) -> str:
    """The largest loss in one language or set that passed only because the words are pooled."""
    limit = limits_of(overview.results).max_wer_increase
    losses = [
        (rise, rate, group, entry)
        for entry in overview.entries
        for group in groups_of(overview.results.clips)[1:]
        if (rise := rise_in(group, entry, entry.reference)) and (rate := rate_in(group, entry.labelled))
        if rise.value > limit and entry.outcome != "fails"
    ]
    if not losses:
        return ""
    rise, rate, group, entry = max(losses, key=lambda loss: (loss[0].estimate.above(0), loss[0].value))
    weight = "a clear loss" if rise.estimate.above(0) else f"but {count(rise.words, 'word')} cannot confirm a loss"
    before, after = percent(rate.value - rise.value), percent(rate.value)
    return f" In {group}, {entry.label} raises WER from {before} to {after}, {weight}."


def _standing(ranking: Ranking) -> str:
    name, time = ranking.leader.label, milliseconds(ranking.speed.time.value) + " cold" * ranking.speed.cold
    if not ranking.rivals:
        return f"{name} is the only contender, at {time}."
    if unclear := ranking.placed("undecided"):
        cause = "one process cannot" if ranking.speed.processes < 2 else "the timings are too noisy to"
        return f"{name} had the lowest time, {time}, but {cause} tell it from {_names(unclear)}."
    if tied := ranking.placed("tied"):
        return f"{_names([ranking.leader, *tied])} tie as the fastest, within {ranking.tolerance:.0%} of {time}."
    second = ranking.rivals[0]
    return f"{name} wins at {time}, {number(second.ratio.value)}× as fast as the next, {second.entry.label}."


def _corpus_upset(ranking: Ranking) -> str:
    front = [ranking.leader, *(rival.entry for rival in ranking.rivals if rival.place != "slower")]
    rates = {e: e.corpus_rtfx for e in (ranking.leader, *(r.entry for r in ranking.rivals)) if e.corpus_rtfx}
    if not (timed := [entry for entry in front if entry in rates]):
        return ""
    slow, quick = min(timed, key=rates.__getitem__), max(rates, key=rates.__getitem__)
    if (gap := rates[quick] / rates[slow]) < CORPUS_GAP:
        return ""
    return f" Over the whole corpus, though, {slow.label} took {number(gap)}× as long as {quick.label}."


def _names(entries: list[Entry]) -> str:
    return listing([entry.label for entry in entries], 4)
