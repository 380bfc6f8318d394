"""The pick in words: its grade, what was seen, and the command that would settle it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from reporting.analysis.choice import Candidate, Choice, Loss, Pick
from reporting.analysis.decision import Decision
from reporting.analysis.entries import Entry
from reporting.present.checks import ADD_REFERENCE, checks_of
from reporting.present.commands import Command, deciding
from reporting.present.figures import show
from reporting.present.wording import (
    bare_points,
    count,
    group_name,
    listing,
    megabytes,
    milliseconds,
    number,
    percent,
    points,
)

PUBLIC_SPEECH = "librispeech:test-clean"
DECIDE_SECONDS = 1200
PASSED_OVER = {
    "open": "is not yet proven",
    "looks beyond": "looks beyond the budget",
    "beyond": "loses too much",
    "over limit": "is too large",
}


def pick_text(decision: Decision) -> str:
    return _of_each_machine(decision, _sentences)


def pick_answer(decision: Decision) -> str:
    """For the first screen. Where a check needs the reader first, the pick is only named."""
    if decision.outcome == "fails" or (decision.outcome == "undecided" and decision.picks):
        return _of_each_machine(decision, lambda choice: [_named(choice.pick)] if choice.pick else [])
    return pick_text(decision) or ("This run has no export to pick." if decision.rankings else "")


def _of_each_machine(decision: Decision, say: Callable[[Choice], Iterable[str]]) -> str:
    said = [
        f"On {choice.candidates[0].entry.place}: {sentences}" if decision.choices[1:] else sentences
        for choice in decision.choices
        if (sentences := " ".join(say(choice)))
    ]
    return " ".join([*said, *_between_models(decision.overview.references)]) if said else ""


def settling_command(decision: Decision) -> str:
    """Empty if every pick is proven, or if no run would help."""
    unproven = [choice.pick for choice in decision.choices if not choice.pick or choice.pick.grade != "proven"]
    if not unproven:
        return ""
    pick, settings, own = unproven[0], decision.overview.settings, Command.of(decision.overview.results)
    limits = [key for key in ("limit", "limit_minutes") if getattr(settings, key)]
    if own.profile != "decide" and (own.profile == "quick" or pick is None or pick.candidate.is_out):
        # Its exports may be proven on the user's own speech, unless there is too little of it.
        loss = decision.choices[0].candidates[0].loss
        return deciding(decision.overview.results, own_audio=bool(limits or (loss and not loss.is_thin)))
    if pick is None or pick.entry.reference in (None, pick.entry):
        return ""
    if pick.loss and pick.loss.at_most(settings.accuracy.budget) == "holds":
        return ""  # Only an undecided check holds it back, and that has its own next step.
    if pick.entry.stopped_early:
        return own.setting({"decide_seconds": round(max(DECIDE_SECONDS, 3 * (settings.decide_seconds or 0)))}).line()
    heard_seconds = sum(clip.seconds for clip in decision.overview.groups[0].clips)
    was_cut = settings.limit or (settings.limit_minutes and heard_seconds > 0.9 * 60 * settings.limit_minutes)
    more: dict[str, object] = dict.fromkeys(limits, "null") if was_cut else {"audio": PUBLIC_SPEECH}
    return own.setting(more | {"decide_seconds": round(settings.decide_seconds or DECIDE_SECONDS)}).line()


def standing_text(candidate: Candidate) -> str:
    """Why it is or is not proven, as what follows its name in a sentence."""
    entry, loss, budget = candidate.entry, candidate.loss, _budget(candidate.entry)
    if candidate.excess:
        figure, limit = candidate.excess
        value = "not measured" if figure.read(entry) is None else show(figure, figure.read(entry))
        return f"is not within your limit of {megabytes(limit)}: its {figure.title.lower()} is {value}."
    if blocker := candidate.blocker:
        where = "" if blocker.group.kind == "all" else f" in {group_name(blocker.group)}"
        return f"loses too much{where}: {_seen(blocker)}, where {points(blocker.allowed)} are allowed."
    if loss is None:
        if entry.reference in (None, entry):
            return f"has no fp32 reference to be compared with. {ADD_REFERENCE}"
        return "was scored on no words."
    high = loss.rate.estimate.high
    if candidate.standing == "proven":
        return f"is within {budget}: {_seen(loss)}, and at most {bare_points(high or 0)}."
    if candidate.standing == "looks beyond":
        return f"looks beyond {budget}: {_seen(loss)}."
    if high is not None and high <= loss.allowed:
        check = next(check for check in checks_of(entry) if check.outcome != "holds")
        return f"is within {budget}, but its check “{check.name}” is undecided."
    worst = "" if high is None else f", and may be up to {bare_points(high)}"
    return f"is not yet proven within {budget}: {_seen(loss)}{worst}."


def _budget(entry: Entry) -> str:
    return f"the accuracy budget of {entry.settings.accuracy.budget * 100:g} WER points"


def _seen(loss: Loss) -> str:
    rate = loss.rate
    if loss.group.kind == "condition" and loss.group.name == "no-speech":
        return f"it invents words in {rate.errors:,} more of {count(rate.words, 'clip')} than the reference"
    return f"its loss is {points(rate.value)} on {count(rate.words, 'word')}"


def _named(pick: Pick) -> str:
    entry, facts = pick.entry, [megabytes(pick.entry.variant.size_bytes)]
    if entry.speed and not entry.busy:
        facts.append(milliseconds(entry.speed.time.value))
    if entry.baseline and entry.speed_up and entry.speed_up.above(1):
        facts.append(f"{number(entry.speed_up.value)}× as fast as {entry.baseline.label}")
    return f"{entry.label} is the {pick.grade} pick: {', '.join(facts)}."


def _sentences(choice: Choice) -> Iterator[str]:
    fastest = choice.candidates[0]
    if (pick := choice.pick) is None:
        yield f"No export can be picked. {fastest.entry.label} {standing_text(fastest)}"
        return
    yield f"{_named(pick)} It {standing_text(pick.candidate)}"
    if fastest is not pick.candidate and not fastest.entry.busy:
        yield f"{fastest.entry.label} took less time, but {PASSED_OVER[fastest.standing]}."
    if pick.grade == "proven" and (thin := [loss.group for loss in pick.candidate.parts if loss.is_thin]):
        kinds = Counter(group.kind for group in thin)
        names = [count(amount, kind) for kind, amount in kinds.items()] if thin[2:] else list(map(group_name, thin))
        yield f"Thinly tested: {listing(names)}."


def _between_models(references: list[Entry]) -> Iterator[str]:
    """An export of a far worse model is within its budget too."""
    if len(references) > 1:
        yield "The budget compares each export with its own model only."
        rates = [f"{percent(e.wer)} for {e.model.name}" for e in references if e.model and e.wer is not None]
        yield f"In fp32, WER is {listing(rates)}." if rates else "Comparing the models needs human transcripts."
