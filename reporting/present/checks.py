"""Each finding in words: its name, what was seen, and the next step."""

from math import ceil

from reporting.analysis import findings as found
from reporting.analysis.entries import Entry
from reporting.analysis.figures import CHANGED_WORDS, TIME
from reporting.analysis.rates import Rate
from reporting.config.choices import REFERENCE
from reporting.present.commands import Command, deciding, doctor_advice, rerun
from reporting.present.figures import metric_of, show, show_change, spread_of
from reporting.present.wording import (
    count,
    disturbance,
    hardware,
    interval,
    listing,
    percent,
    points,
    roughly,
    split_first_sentence,
    within,
)
from reporting.results.schema import Check, Failure, Results
from reporting.system.errors import BadInput, MissingRequirement

LONGER_SAMPLING, MORE_PROCESSES = 900, 10
STOPPED = "Not measured, because the run stopped."
ADD_REFERENCE = f"Add {REFERENCE} to the variants."
ADD_TRANSCRIPTS = "Name audio that has human transcripts."
_LOGS = "The run folder's `logs` and `notebooks` show how far it got."
_FAULTS = {
    "non-finite": ("finite outputs", "No NaN or infinity", "NaN or infinity on"),
    "repeat": ("repeatable", "No transcript changed", "The transcript changed between repeats, on"),
    "order": ("repeatable", "No transcript changed", "The transcript changed when clips came long-short-long, on"),
    "empty": ("not empty", "No transcript is empty where the reference has words", "Only the reference has words on"),
}
_MEASURES = {
    "wer": ("WER", "WER", percent),
    "wer_increase": ("WER increase", "The change in WER", points),
    "disagreement": ("agreement", "Disagreement with the reference", percent),
}
_UNCHECKED = {
    "stand-in": "a stand-in model's words mean nothing",
    "edited stand-in": "its `edit` changes them, and a stand-in model cannot show whether that does harm",
    "no reference": "the fp32 model did not run",
    "no words": "there are no words to compare with",
    "all lost": "the audio holds speech, and it wrote no word at all",
    "calibration": "every clip guided its calibration",
}


def checks_of(entry: Entry) -> list[Check]:
    return [check_of(finding, entry, entry.results) for finding in entry.findings]


def check_of(finding: found.Finding, entry: Entry | None, results: Results) -> Check:
    if isinstance(finding, found.Recorded):
        return finding.check
    name, detail, remedy = _of_variant(finding, entry) if entry else _of_run(finding, results)
    remedy = "" if finding.outcome == "holds" else remedy
    return Check(name=name, passed=finding.outcome != "fails", detail=detail, outcome=finding.outcome, remedy=remedy)


def more_words(rate: Rate, limit: float) -> str:
    if len(rate.clips) < 2:
        return "One clip gives no interval: add more clips."
    if (more := rate.words_to_settle(limit)) is None:
        return "It lies so near the limit that more speech may never settle it."
    return f"About {count(roughly(more), 'more word')} like these would settle it."


def delta_note(delta: found.Delta) -> str:
    if delta.note == "absent":
        if delta.base is None and delta.new is None:
            return "neither side has it"
        return f"the {'base' if delta.base is None else 'new side'} does not have it"
    if delta.rate and delta.rule == "interval":
        return f"on {count(delta.rate.words, 'word')}"
    if delta.rate:
        words = count(delta.rate.errors, "word", signed=True)
        return f"{words}, within `accuracy.floor_words`" if delta.rule == "floor" else words
    if delta.change and delta.change.low is None:
        return "one process gives no interval"
    notes = {"cold and warm": "one side made only first calls", "cold": "first calls"}
    return "its times were disturbed" if delta.note == "busy" else notes.get(delta.note, "")


def difference(finding: found.Incomparable) -> str:
    sides = finding.sides
    match finding.what:
        case "audio":
            return f"The audio differs: {count(sides[0], 'clip')} against {sides[1]:,}, with {sides[2]:,} in common."
        case "transcripts":
            return "The audio's human transcripts or languages differ."
        case "timed clip":
            return f"The timed audio differs: clip {sides[0]} against {sides[1]}."
        case "weights":
            return f"The weights differ: {' against '.join(f'{m.name} ({m.fingerprint[:12]})' for m in sides)}."
        case "device":
            return f"The device differs: {' against '.join(map(hardware, sides))}."
    return "No variant was measured in both runs."


def _of_run(finding: found.Finding, results: Results) -> tuple[str, str, str]:
    match finding:
        case found.Stopped(_, failure):
            return failure.stage, *_stoppage(failure, results)
        case found.MissingShards(_, shards):
            detail = f"Shards are missing, and so are their variants: {listing(shards, 10)}"
            return "shards", detail, "Merge again with every shard."
        case found.InRun(_, side, inner):
            _, detail, remedy = _of_run(inner, results)
            return f"{side} run", f"In the {side} run: {detail}", remedy
    assert isinstance(finding, found.Incomparable)
    detail = f"These runs are not comparable, so the gate was not applied. {difference(finding)}"
    return "comparable", detail, "Run both with the same parameters, on the same kind of machine."


def _stoppage(failure: Failure, results: Results) -> tuple[str, str]:
    """The first line of the detail is the cause. Any others are evidence, or further causes."""
    if failure.unfinished:
        return failure.message, ""
    cause, _, rest = failure.message.strip().partition("\n")
    names, _, shared = cause.partition(": ")
    # A cause that several variants share comes after a list of them, which would bury it.
    if ", " in names and set(names.split(", ")) <= {variant.name for variant in results.variants}:
        cause = shared
    # A missing requirement's message says what is missing, and then how to get it.
    cause, step = split_first_sentence(cause) if failure.exit_code == MissingRequirement.exit_code else (cause, "")
    steps = {
        1: _LOGS,
        BadInput.exit_code: "Correct that, and run it again.",
        MissingRequirement.exit_code: doctor_advice(results),
    }
    return f"{cause}\n{rest}".strip(), step or steps.get(failure.exit_code, "")


def _of_variant(finding: found.Finding, entry: Entry) -> tuple[str, str, str]:
    match finding:
        case found.Measured():
            return "measured", *_measured(finding, entry.results)
        case found.Faults(_, kind, clips):
            name, fine, problem = _FAULTS[kind]
            detail = f"{problem} {count(len(clips), 'clip')}: {listing(clips)}" if clips else fine
            return name, detail, _for_wrong_words(entry)
        case found.Limit():
            return _limit(finding, entry)
        case found.Unchecked(_, why, claim):
            name = within(_MEASURES[claim[0]][0], claim[1]) if claim else "words"
            subject = f"Your limit on {name}" if claim else "Its words"
            return name, f"{subject} could not be checked: {_UNCHECKED[why]}", _to_check(why, entry.results)
        case found.Ungated(_, base, why):
            cause = "was not measured" if why == "unmeasured" else "ran on another machine"
            detail = f"It could not be gated: its base, {base}, {cause}"
            return "gate against base", detail, "Measure both on one machine, in one run."
        case found.Delta(paired=True):
            detail = f"Against {entry.options.base}, {_delta(finding)}"
            return f"{metric_of(finding)} against base", detail, _for_delta(finding, entry)
        case found.Delta():
            return metric_of(finding), _delta(finding), _for_delta(finding, entry)
    assert isinstance(finding, found.Comparable)
    return "compared", *_standing(finding, entry)


def _measured(finding: found.Measured, results: Results) -> tuple[str, str]:
    again = f"To measure it, run {rerun(results, {})}."
    return {
        "measured": ("Measured", ""),
        "stopped": (STOPPED, ""),
        "skipped": (finding.message or "Skipped.", "Measure it, or take it out of `variants`."),
        "crashed": (finding.message, f"Its whole log is in the run folder's `logs`. {doctor_advice(results)}"),
        "untimed": ("Not timed.", again),
        "unheard": (f"No transcript for {count(finding.unheard, 'clip')}.", again),
    }[finding.state]


def _limit(finding: found.Limit, entry: Entry) -> tuple[str, str, str]:
    (name, subject, unit), rate, limit = _MEASURES[finding.measure], finding.rate, finding.limit
    if finding.rule == "interval":
        evidence = f"{interval(rate.estimate, unit, ' to ')}, on {count(rate.words, 'word')}"
        verb = {"holds": "is proven within", "fails": "is beyond", "undecided": "cannot be told from"}[finding.outcome]
        ending = f", which {verb} the limit of {unit(limit)}"
    else:
        evidence = (
            f"{count(rate.errors, 'error', signed=finding.measure == 'wer_increase')} in {count(rate.words, 'word')}"
        )
        floor = f", within the floor of {count(entry.settings.accuracy.floor_words, 'word')}"
        ending = floor if finding.rule == "floor" else f"; the limit is {unit(limit)}"
        name = "gross WER" if finding.measure == "wer" and entry.settings.accuracy.max_wer is not None else name
    if finding.outcome == "undecided":
        remedy = more_words(rate, limit)
    elif finding.measure == "wer" and entry.reference and (entry.reference.wer or 0) > limit:
        remedy = (
            "The fp32 model itself is that far off. Check the model, the language and the human transcripts. "
            f"To see what was read, run `{Command.of(entry.results).line('check')}`."
        )
    else:
        remedy = _for_wrong_words(entry)
    detail = f"{within(subject, finding.group)} is {unit(rate.value)} ({evidence}){ending}"
    return within(name, finding.group), detail, remedy


def _for_wrong_words(entry: Entry) -> str:
    if entry.is_fp32 or entry.weights != "real":
        return f"Rounding cannot explain that, so suspect the export or its runtime. {doctor_advice(entry.results)}"
    if Command.of(entry.results).profile == "decide":
        return "Ship another export."
    return f"To find the fastest export that keeps its accuracy, run `{deciding(entry.results)}`."


def _to_check(why: str, results: Results) -> str:
    if why in ("stand-in", "edited stand-in"):
        return f"To use real weights, run {rerun(results, {'model': 'nvidia/parakeet-tdt-0.6b-v3'})}."
    return {
        "no reference": ADD_REFERENCE,
        "no words": ADD_TRANSCRIPTS,
        "all lost": "Add recordings in which the model hears words.",
        "calibration": "Name other speech as `calibration`.",
    }[why]


def _delta(delta: found.Delta) -> str:
    figure, metric, note = delta.figure, metric_of(delta), delta_note(delta)
    if delta.change is None:
        return f"{metric} could not be compared: {note}"
    remarks = "; ".join(filter(None, [spread_of(delta), note]))
    change = show_change(figure, delta.change.value) + (f" ({remarks})" if remarks else "")
    verb = {"holds": "against", "fails": "beyond", "undecided": "which cannot be told from"}[delta.outcome]
    limit = f"{verb} the threshold of {show_change(figure, delta.threshold)}"
    return f"{metric} went from {show(figure, delta.base)} to {show(figure, delta.new)}: {change}, {limit}"


def _for_delta(delta: found.Delta, entry: Entry) -> str:
    assert delta.figure.gating
    if delta.outcome == "fails" and delta.change:
        if delta.figure is TIME:
            return f"To see the time by operator, run {rerun(entry.results, {'profile': 'true'})}."
        key = f"{'accuracy' if delta.figure is CHANGED_WORDS else 'gate'}.{delta.figure.gating.limit}"
        allowed = delta.change.value if delta.figure.unit == "count" else ceil(100 * delta.change.value + 0.01) / 100
        return f"If that is intended, run {rerun(entry.results, {key: f'{allowed:g}'})}."
    if delta.rate:
        return more_words(delta.rate, delta.threshold)
    if delta.note == "absent":
        return ADD_TRANSCRIPTS if delta.figure.gating.scores else "Measure both again."
    if delta.note == "busy":
        return disturbance([entry]).remedy or "Measure the base again, on an idle machine."
    if delta.note == "cold and warm":
        return "Name the same kind of runtime for both."
    if delta.paired:
        longer = max(LONGER_SAMPLING, 3 * entry.settings.sampling_seconds)
        return f"To sample for longer, run {rerun(entry.results, {'sampling_seconds': round(longer)})}."
    more = rerun(entry.results, {"processes": MORE_PROCESSES, "repeats": 3 * MORE_PROCESSES})
    return f"Measure both in one run, with `base`, which samples until it is decided. Or, for each side, run {more}."


def _standing(finding: found.Comparable, entry: Entry) -> tuple[str, str]:
    if finding.causes:
        causes = [check_of(cause, entry, entry.results) for cause in finding.causes]
        leads = {"undecided": "It is undecided in the new run", "fails in both": "It fails in both runs"}
        lead = leads.get(finding.state, "It newly fails")
        return f"{lead}: {'; '.join(cause.detail for cause in causes)}", causes[0].remedy
    if finding.state == "compared":
        return "Measured in both runs", ""
    state = "is missing from" if finding.state == "missing" else "was not measured in"
    return f"It {state} the {finding.side} run", "Measure it in both."
