"""Results as flat records, for CSV files and DataFrames. Units are in the keys, and rates are fractions."""

import csv
import io
from dataclasses import asdict
from typing import Any

from reporting.analysis.choice import loss_of
from reporting.analysis.decision import decide
from reporting.analysis.entries import Entry
from reporting.analysis.figures import FIGURES
from reporting.analysis.groups import Group
from reporting.analysis.overview import overview_of
from reporting.analysis.two_runs import Comparison
from reporting.present.checks import check_of, checks_of, delta_note
from reporting.present.escaping import spreadsheet
from reporting.present.figures import metric_of, spread_of
from reporting.present.wording import condition_name
from reporting.results.schema import Results

Record = dict[str, Any]


def variant_records(results: Results) -> list[Record]:
    decision = decide(results)
    grades = {pick.entry: pick.grade for pick in decision.picks}
    return [
        _variant_record(entry)
        | {"verdict": decision.word, "pick": grades.get(entry, "")}
        | {
            f"{key}[{group.kind}={condition_name(group)}]": value
            for group in decision.overview.groups[1:]
            for key, value in accuracy_record(group, entry).items()
        }
        for entry in decision.overview.entries
    ]


def accuracy_records(results: Results) -> list[Record]:
    """A row for each group of clips and each variant. `condition` is empty for speech as it was recorded."""
    overview = overview_of(results)
    return [
        {"by": group.kind, "group": condition_name(group), "clips": len(group.clips), "variant": entry.label}
        | {"condition": group.name if group.kind == "condition" else "", "level": group.level}
        | accuracy_record(group, entry)
        | {"invented_words": _total(group, {clip: len(words) for clip, words in entry.invented_words.items()})}
        for group in overview.groups
        for entry in overview.entries
    ]


def clip_records(results: Results) -> list[Record]:
    scored = [entry for entry in overview_of(results).entries if entry.labelled or entry.agreement]
    records = []
    for clip in results.clips:
        timed, windows = clip.id in results.timed_clips, len(clip.cuts) + 1
        row = {"clip": clip.id, "seconds": clip.seconds, "timed": timed, "windows": windows, "text": clip.reference}
        row |= {"language": clip.language, "set": clip.set, "condition": clip.condition, "level": clip.level}
        for entry in scored:
            record = accuracy_record(Group("all", clip.id, [clip]), entry)
            row["words"] = row.get("words") or record["words"]
            row |= {f"{entry.label}: {key}": record[key] for key in ("wer", "wer_change", "disagreement")}
        records.append(row)
    return records


def check_records(results: Results) -> list[Record]:
    return [
        {"variant": entry.variant.name, "check": check.name, "passed": check.passed, "detail": check.detail}
        | {"outcome": check.outcome, "remedy": check.remedy}
        for entry in overview_of(results).entries
        for check in checks_of(entry)[1 if entry.measured else 0 :]
    ]


def accuracy_record(group: Group, entry: Entry) -> Record:
    wer, differing = entry.rate_in(group, entry.labelled), entry.rate_in(group, entry.agreement)
    rise, loss = entry.wer_rise_in(group), loss_of(entry, group)
    return {
        "words": wer and wer.words,
        "wer": wer and wer.value,
        "wer_change": rise and rise.value,
        "wer_change_low": rise and rise.estimate.low,
        "wer_change_high": rise and rise.estimate.high,
        "disagreement": differing and differing.value,
        "loss": loss and loss.rate.value,
        "loss_high": loss and loss.rate.estimate.high,
        "loss_allowed": loss and loss.allowed,
    }


def _total(group: Group, counts: dict[str, int]) -> int | None:
    found = [counts[clip.id] for clip in group.clips if clip.id in counts]
    return sum(found) if found else None


def timing_records(results: Results) -> list[Record]:
    seconds = {clip.id: clip.seconds for clip in results.clips}
    return [
        {"name": variant.name, "device": variant.device and variant.device.name}
        | asdict(timing)
        | {"total_s": timing.total_s, "clip_s": seconds.get(timing.clip)}
        for variant in results.variants
        for timing in variant.timings
    ]


def comparison_records(comparison: Comparison) -> list[Record]:
    """A variant that could not be compared has a row too."""
    blank = dict.fromkeys(("name", "metric", "base", "new", "change", "change_low", "change_high", "threshold"))
    records: list[Record] = []
    for pair in comparison.pairs:
        if (standing := pair.standing).outcome != "holds":
            movement = "regressed" if standing.outcome == "fails" else "inconclusive"
            facts = {
                "outcome": movement,
                "note": check_of(standing, pair.entry, comparison.new).detail,
                "check": standing.outcome,
            }
            records.append(blank | {"name": pair.entry.label, "metric": "status"} | facts)
        records += [
            {
                "name": pair.entry.label,
                "metric": metric_of(delta),
                "base": delta.base,
                "new": delta.new,
                "change": delta.change and delta.change.value,
                "change_low": delta.change.low if delta.change and spread_of(delta) else None,
                "change_high": delta.change.high if delta.change and spread_of(delta) else None,
                "threshold": delta.threshold,
                "outcome": delta.movement,
                "note": delta_note(delta),
                "check": delta.outcome,
            }
            for delta in pair.deltas
        ]
    ungated = {"outcome": "not gated", "check": "undecided"} if comparison.refusals else {}
    return [record | ungated | {"verdict": comparison.decision.word} for record in records]


def csv_text(records: list[Record]) -> str:
    stream = io.StringIO()
    writer = csv.DictWriter(stream, list(records[0]) if records else ["name"])
    writer.writeheader()
    for record in records:
        writer.writerow({key: spreadsheet(value) if isinstance(value, str) else value for key, value in record.items()})
    return stream.getvalue()


def _variant_record(entry: Entry) -> Record:
    variant, speed, speed_up = entry.variant, entry.speed, entry.speed_up
    whole = speed if speed and not speed.encoder_only else None
    errors, checks = entry.errors, checks_of(entry)
    accuracy = accuracy_record(entry.recorded, entry)
    stages = {name: time.value for name, time in speed.stages.items()} if speed else {}
    return {
        "name": variant.name,
        "status": variant.status,
        "outcome": entry.outcome,
        "backend": variant.backend,
        "precision": variant.precision,
        "device": variant.device and variant.device.name,
        "device_kind": variant.device and variant.device.kind,
        "weights": entry.weights,
        **{figure.column: figure.read(entry) for figure in FIGURES},
        "calls": speed and ("cold" if speed.cold else "warm"),
        "samples": speed and len(speed.timings),
        "inference_s": whole and whole.time.value,
        "inference_low_s": whole and whole.time.low,
        "inference_high_s": whole and whole.time.high,
        "preprocess_s": stages.get("Preprocessing"),
        "encoder_s": stages.get("Encoder"),
        "decode_s": stages.get("Decoding"),
        "baseline": entry.baseline and entry.baseline.variant.name,
        "speed_up": speed_up and speed_up.value,
        "speed_up_low": speed_up and speed_up.low,
        "speed_up_high": speed_up and speed_up.high,
        **{key: value for key, value in accuracy.items() if key not in ("wer", "disagreement")},
        "substitutions": errors and errors.substitutions,
        "deletions": errors and errors.deletions,
        "insertions": errors and errors.insertions,
        "error": variant.error or "; ".join(check.detail for check in checks if check.outcome == "fails") or None,
        "undecided": "; ".join(check.detail for check in checks if check.outcome == "undecided") or None,
    }
